"""From a stream's frames to pictures at an even rate, and the gaps between them."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import av
import numpy as np

from viewaug.terminal import say
from viewaug.video.container import REORDER_DEPTH, in_display_order
from viewaug.video.info import SLACK, check_frame_size, shrunk
from viewaug.video.levels import Levels
from viewaug.video.live.clock import Clock
from viewaug.video.live.connection import Header
from viewaug.video.live.decoding import Decoded
from viewaug.video.losses import FROZEN_SECONDS, LATE, MISSING
from viewaug.video.pace import Pace
from viewaug.video.picture import Picture, is_raw, raw_values

DROPPED = "frames were dropped to keep up"


class Frame(NamedTuple):
    rgb: np.ndarray
    """Uint8 (H,W,3)."""
    time: float
    lag: float
    """The seconds by which it is read late. A recording has none."""


class Gap(NamedTuple):
    """Time without pictures. Each comes twice: with no `end` as soon as it is known, and whole."""

    start: float
    end: float | None
    cause: str


class _Stretch:
    """Frames with no gap between them, on the grid that `time_grid` would lay over them."""

    def __init__(
        self,
        time: float,
        first: Decoded,
        fps: float,
        rate: float,
        rgb: Callable[[av.VideoFrame], np.ndarray],
    ) -> None:
        self._origin, self._step, self._rate, self._rgb = time, 1 / fps, rate, rgb
        self.since, self._held = time, first
        self._made, self._waiting = 0, deque[Frame]()

    @property
    def end(self) -> float:
        return self.since + self._step

    def add(self, time: float, decoded: Decoded) -> Iterator[Frame]:
        self._make(math.ceil((time - SLACK * self._step - self._origin) * self._rate - 1e-6))
        self.since, self._held = time, decoded
        return self._release()

    def finish(self) -> Iterator[Frame]:
        self._make(self._count)
        return self._release()

    @property
    def _count(self) -> int:
        """The grid's length, were the footage to end here."""
        return max(1, math.ceil((self.end - self._origin) * self._rate - SLACK))

    def _make(self, count: int) -> None:
        if numbers := range(self._made, count):
            rgb, lag, self._made = self._rgb(self._held.frame), self._held.lag, count
            self._waiting += (Frame(rgb, self._origin + n / self._rate, lag) for n in numbers)

    def _release(self) -> Iterator[Frame]:
        while self._waiting and self._made - len(self._waiting) < self._count:
            yield self._waiting.popleft()


class Pictures:
    """One for a stream, through all its connections. They are those of `iter_frames`."""

    def __init__(self, name: str, max_fps: float, short_side: int | None) -> None:
        self._name, self._max_fps, self._short_side = name, max_fps, short_side
        self.clock = Clock()
        self.end = 0.0
        """The time up to which pictures have been given."""
        self._gap: Gap | None = None
        self._stored = self._size = (0, 0)

    def of(self, frames: Iterable[Decoded], header: Header) -> Iterator[Frame | Gap]:
        """Of one connection. A frame is given once the next one tells how long it lasts."""
        pace, rgb = Pace(header.fps), partial(self._rgb, header=header)
        stretch: _Stretch | None = None
        for time, decoded in self._timed(frames, header):
            if stretch and not decoded.after_drop and not pace.is_gap(time - stretch.since):
                yield from stretch.add(time, decoded)
                continue
            if stretch:
                yield from self._finish(stretch)
                yield from self.begin_gap(DROPPED if decoded.after_drop else MISSING)
            elif time - self.end >= FROZEN_SECONDS:
                yield from self.begin_gap(LATE)
            yield from self.end_gap(time)
            stretch = _Stretch(time, decoded, header.fps, min(header.fps, self._max_fps), rgb)
        if stretch:
            yield from self._finish(stretch)

    def _finish(self, stretch: _Stretch) -> Iterator[Frame]:
        self.end = stretch.end
        return stretch.finish()

    def begin_gap(self, cause: str) -> Iterator[Gap]:
        if self._gap is None:
            self._gap = Gap(self.end, None, cause)
            yield self._gap

    def end_gap(self, time: float) -> Iterator[Gap]:
        gap, self._gap = self._gap, None
        if gap:
            yield gap._replace(end=max(time, gap.start))

    def _timed(self, frames: Iterable[Decoded], header: Header) -> Iterator[tuple[float, Decoded]]:
        self.clock.restart()
        stamped: Iterable[tuple[float, Decoded]] = (
            (math.nan if each.frame.pts is None else each.frame.pts * header.tick, each)
            for each in frames
        )
        if header.format == "avi":
            stamped = in_display_order(stamped, REORDER_DEPTH)
        for stamp, each in stamped:
            yield self.clock.time_of(stamp, each.arrived, header), each

    def _rgb(self, frame: av.VideoFrame, header: Header) -> np.ndarray:
        if (stored := (frame.width, frame.height)) != self._stored:
            check_frame_size(self._name, *stored)
            if any(self._stored):
                sizes = ["x".join(map(str, size)) for size in (self._stored, stored)]
                say(f"The picture of {self._name} changed from {sizes[0]} to {sizes[1]}.")
            self._stored, self._picture = stored, Picture(frame, header.pixel_aspect)
            self._levels = Levels.of([raw_values(frame)]) if is_raw(frame.format) else None
            size = shrunk(self._picture.size, self._short_side)
            # The same view in other pixels keeps its size, so that an event can go on.
            if not any(self._size) or not _alike(size, self._size):
                self._size = size
        return self._picture.rgb(frame, self._size, self._levels)


def _alike(one: tuple[int, int], other: tuple[int, int]) -> bool:
    return math.isclose(one[0] / one[1], other[0] / other[1], rel_tol=0.02)
