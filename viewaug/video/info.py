"""What is known of a video before decoding it, and the even grid of times on which it is read."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from viewaug.errors import UserError, require_between
from viewaug.video.losses import Loss

MAX_SIDE = 8192
"""The longest side of a frame that is accepted, in pixels. 8K video fits."""

DEFAULT_FPS = 30.0
"""The rate of frame folders and arrays, which state none, unless another is given."""

FPS_RANGE = (0.01, 1000)
"""The rates that may be given for them."""

SLACK = 0.45
"""How late, in frames, a frame may be and still count as on time. Containers round timestamps."""


@dataclass(frozen=True, slots=True)
class Grid:
    """The times `start + i / fps` for `i` below `count`, in seconds as a player shows them."""

    start: float
    fps: float
    count: int

    def times(self, numbers: Iterable[int] | None = None) -> list[float]:
        """Of every frame, or of those with these `numbers`, which must not descend."""
        chosen = list(range(self.count) if numbers is None else map(int, numbers))
        if chosen != sorted(chosen) or (chosen and not 0 <= chosen[0] <= chosen[-1] < self.count):
            raise IndexError(f"frame numbers must ascend from 0 to below {self.count}")
        return [self.start + i / self.fps for i in chosen]


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """A video as a player shows it: upright square pixels, frames a second, and seconds."""

    width: int
    height: int
    fps: float
    duration: float
    stretch: tuple[float, float] = (1.0, 1.0)
    """By how much the upright frame was widened and heightened to make its pixels square."""
    losses: tuple[Loss, ...] = ()
    """Those that show without decoding."""

    @classmethod
    def restore(cls, values: Sequence[Any]) -> "VideoInfo":
        """From `dataclasses.astuple`, by way of JSON."""
        info = cls(*values)
        losses = tuple(Loss(*loss) for loss in info.losses)
        return replace(info, stretch=(info.stretch[0], info.stretch[1]), losses=losses)

    @property
    def full_duration(self) -> float:
        """With what a file that is cut short has lost."""
        if not self.losses:
            return self.duration
        return max(self.duration, *(loss.end for loss in self.losses))

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    def frame_at(self, time: float) -> int:
        """The number of the frame shown at `time`, were the rate constant."""
        return min(int(time * self.fps + SLACK), round(self.duration * self.fps) - 1)


def time_grid(
    path: Path, info: VideoInfo, start: float | None, end: float | None, max_fps: float | None
) -> Grid:
    """The grid over a segment, at the video's own rate or `max_fps`, whichever is lower."""
    start = start or 0.0
    stop = info.duration if end is None else min(end, info.duration)
    if not 0 <= start < stop:
        raise UserError(
            f"{path} lasts {info.duration:.2f} s and has no frames from {start:g} s to "
            f"{'its end' if end is None else f'{end:g} s'}. Correct the start and end."
        )
    fps = min(info.fps, max_fps or math.inf)
    return Grid(start, fps, max(1, math.ceil((stop - start) * fps - SLACK)))


def given_rate(fps: float | None) -> float:
    if fps is None:
        return DEFAULT_FPS
    require_between("fps", fps, *FPS_RANGE)
    return float(fps)


def shrunk(size: tuple[int, int], short_side: int | None) -> tuple[int, int]:
    """A width and height reduced to `short_side`. Nothing is ever enlarged."""
    scale = min(1.0, short_side / min(size)) if short_side else 1.0
    return round(size[0] * scale), round(size[1] * scale)


def check_frame_size(path: Path | str, width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise UserError(
            f"{path} has frames of {width}x{height}, and the limit is {MAX_SIDE} pixels a side. "
            "Scale it down."
        )
