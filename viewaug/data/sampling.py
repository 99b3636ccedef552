"""Which frames of a clip the network sees. Training, testing and prediction all ask here."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from viewaug.errors import require_between, require_count

Frame = TypeVar("Frame")


@dataclass(frozen=True)
class ClipFormat:
    """The network's input: `frames` pictures, spread evenly over a window of a clip."""

    frames: int
    height: int
    width: int
    seconds: float
    """A longer clip is cut into windows of this length."""

    def __post_init__(self) -> None:
        for key in ("frames", "height", "width"):
            require_count(f"clip.{key}", getattr(self, key))
        require_between("clip.seconds", self.seconds, 0.1, 600)

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    def window_length(self, fps: float) -> int:
        return max(1, round(self.seconds * fps))


def windows(frames: Iterable[Frame], length: int) -> Iterator[list[Frame]]:
    """Cut a stream into windows of `length`. A remainder under half of that joins the last one."""
    held: list[Frame] = []
    for frame in frames:
        held.append(frame)
        if len(held) - length >= length / 2:
            yield held[:length]
            del held[:length]
    if held:
        yield held


def spread(start: float, length: float, frames: int) -> np.ndarray:
    """Indices (frames,) at the middles of equal parts of `[start, start + length)`."""
    return (start + (np.arange(frames) + 0.5) * length / frames).astype(int)


def random_spread(
    total: int, length: int, least: float, frames: int, rng: np.random.Generator
) -> np.ndarray:
    """`spread` over a random stretch of `total` frames, from `least` of `length` to all of it."""
    kept = length * rng.uniform(least, 1)
    return spread(rng.uniform(0, total - kept), kept, frames)
