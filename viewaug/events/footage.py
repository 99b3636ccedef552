"""The last seconds of a video, in memory, with where the person was."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from viewaug.data.clip import Clip
from viewaug.data.protocol.untrimmed import Span
from viewaug.perception.sightings import Sightings
from viewaug.video.info import Grid, VideoInfo

TIE = 1e-6
"""Settles exact halves one way, so that no result depends on the rounding of the clock's origin."""
_DOORWAY = 1.0
"""Seconds."""


class Look(NamedTuple):
    time: float
    present: bool
    """Whether the scene may hold an event."""
    person: np.ndarray | None = None
    """Float32 (1,5) as in `Sightings.people`, or (0,5) for nobody. None if nobody was sought."""
    room: np.ndarray | None = None
    """(4,) as in `Sightings.rooms`."""


class Excerpt(NamedTuple):
    """A window of the footage, as if it were a clip by itself."""

    frames: list[np.ndarray]
    """uint8 RGB (H,W,3), one for each time of `grid`."""
    info: VideoInfo
    grid: Grid
    sightings: Sightings | None


@dataclass
class Footage:
    rate: float
    """Frames a second, at most."""
    source: Clip | None = None
    """The file that the frames come from, if any. Their times are its own."""
    times: list[float] = field(default_factory=list)
    frames: list[np.ndarray] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.frames[0].shape[:2]
        return width, height

    def forget(self, before: float) -> None:
        """The last frame and the last look before that time stay."""
        stale = max(bisect_left(self.times, before) - 1, 0)
        del self.times[:stale], self.frames[:stale]
        del self.looks[: max(bisect_left(self.looks, before, key=lambda look: look.time) - 1, 0)]

    def present(self, times: np.ndarray) -> np.ndarray:
        """Whether each time lies between two looks that saw something, or just beside one.

        Somebody is in the doorway for a moment before the detector finds them, and after.
        """
        looked, present = map(np.array, zip(*(look[:2] for look in self.looks), strict=True))
        share = np.interp(times, looked, present)
        beside = (np.abs(times[..., None] - looked[present]) < _DOORWAY + TIE).any(-1)
        return (share > 1 - TIE) | ((share > TIE) & beside)

    def sightings(self, span: Span) -> Sightings | None:
        """The looks in a span and the one on each side of it, timed from its start."""
        first, stop = np.searchsorted([look.time for look in self.looks], np.add(span, TIE))
        near = [
            look for look in self.looks[max(first - 1, 0) : stop + 1] if look.person is not None
        ]
        if not near:
            return None
        times, _, people, rooms = zip(*near, strict=True)
        singled_out = all(room is not None for room in rooms)
        known = np.array(rooms) if singled_out else None
        return Sightings(np.subtract(times, span[0]), list(people), known)

    def excerpt(self, span: Span) -> Excerpt:
        """Each time has the nearest frame, so frames may have come unevenly."""
        start, end = span
        grid = Grid(0.0, self.rate, max(round((end - start) * self.rate + TIE), 1))
        wanted = start + np.arange(grid.count) / self.rate
        nearest = (np.interp(wanted, self.times, range(len(self.times))) + TIE).round().astype(int)
        info = VideoInfo(*self.size, self.rate, end - start)
        return Excerpt([self.frames[n] for n in nearest], info, grid, self.sightings(span))
