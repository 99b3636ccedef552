"""What a video model sees of each window of a clip: a close-up of the person, and a wide shot.

Both are squares cut from the picture, so nothing is stretched.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from viewaug.data.cache.framing import cut, resize
from viewaug.data.cache.sightings import singled_out
from viewaug.data.clip import Clip
from viewaug.data.sampling import spans, spread
from viewaug.perception.boxes import intersection
from viewaug.perception.sightings import Sightings
from viewaug.perception.tracking import interpolate
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import Grid, VideoInfo, time_grid


class Shot(NamedTuple):
    video: np.ndarray
    """uint8 RGB (T, side, side, 3)."""
    times: np.ndarray
    """(T,) seconds from the clip's start."""
    squares: np.ndarray
    """(T, 4): left, top, width and height in the video's pixels."""


class Take(NamedTuple):
    """One window of a clip, in seconds from the clip's start."""

    start: float
    end: float
    close: Shot
    wide: Shot | None
    """Of half as many frames. None if nobody was found: `close` then holds the whole picture."""


def windows_of(grid: Grid, seconds: float) -> list[range]:
    """The numbers of each window's frames."""
    return spans(grid.count, max(1, round(seconds * grid.fps)))


@dataclass(frozen=True)
class ShotFormat:
    frames: int
    side: int
    seconds: float
    margin: float = 0.15
    """Added on each side of the person's box, as a share of its width and height."""
    black: int = 16
    """A row or column at the picture's edge, with no value above this, is a border."""

    @property
    def wide_frames(self) -> int:
        return max(1, self.frames // 2)

    def takes(self, clip: Clip, sightings: Sightings | None) -> Iterator[Take]:
        """Consecutive windows that cover the clip. Only the frames that they use are converted."""
        info = probe(clip.video, clip.fps)
        grid = time_grid(clip.video, info, clip.start, clip.end, None)

        def read(numbers: list[int]) -> Iterator[np.ndarray]:
            return iter_frames(clip.video, clip.start, clip.end, fps=clip.fps, numbers=numbers)

        return self.cut(info, grid, read, sightings, sightings or singled_out(clip))

    def cut(
        self,
        info: VideoInfo,
        grid: Grid,
        read: Callable[[list[int]], Iterator[np.ndarray]],
        sightings: Sightings | None,
        followed: Sightings | None,
    ) -> Iterator[Take]:
        """`takes` of any frames, which `read` gives by their numbers."""
        person = followed.windows(info, grid, self.margin) if followed else None
        parts = windows_of(grid, self.seconds)
        close = [spread(part.start, len(part), self.frames) for part in parts]
        wide = [spread(part.start, len(part), self.wide_frames) for part in parts]
        wanted = close if person is None else list(map(np.union1d, close, wide))
        decoded = read(np.concatenate(wanted).tolist())

        def shot(frames: dict[int, np.ndarray], chosen: np.ndarray, squares: np.ndarray) -> Shot:
            cuts = (cut(frames[n], square) for n, square in zip(chosen, squares, strict=True))
            video = np.stack([resize(each, (self.side, self.side)) for each in cuts])
            return Shot(video, chosen / grid.fps, squares)

        for part, own, near, far in zip(parts, wanted, close, wide, strict=True):
            frames = dict(zip(own, islice(decoded, len(own)), strict=True))
            times = part.start / grid.fps, part.stop / grid.fps
            if person is not None and sightings and sightings.anyone(*times):
                pictures = np.array([self._picture(frames[n]).ravel() for n in far])
                if sightings.rooms is not None:
                    rooms = interpolate(far / grid.fps, sightings.times, sightings.rooms)
                    pictures = intersection(pictures, rooms.round().astype(int))
                scene = np.array(list(map(_wide_square, pictures.reshape(-1, 2, 2), person[far])))
                yield Take(*times, shot(frames, near, person[near]), shot(frames, far, scene))
            elif person is not None and not sightings:  # This model has learnt no wide shot.
                yield Take(*times, shot(frames, near, person[near]), None)
            else:
                whole = _around(np.concatenate([self._picture(frames[n]) for n in near]))
                yield Take(*times, shot(frames, near, np.tile(whole, (len(near), 1))), None)

    def _picture(self, frame: np.ndarray) -> np.ndarray:
        """(2, 2): the first and the last corner of what lies within black borders."""
        height, width = frame.shape[:2]
        columns, rows = frame.max(axis=0).max(axis=1), frame.reshape(height, -1).max(axis=1)
        edges = []
        for brightest, length in ((columns, width), (rows, height)):
            lit = np.flatnonzero(brightest > self.black)
            # A lamp in the dark is no picture with a border.
            enough = len(lit) and lit[-1] - lit[0] >= length / 4
            edges.append((lit[0], lit[-1] + 1) if enough else (0, length))
        return np.transpose(edges)


def _around(points: np.ndarray) -> np.ndarray:
    """The smallest square that has these points (N, 2) in its middle."""
    low, high = points.min(axis=0), points.max(axis=0)
    side = (high - low).max()
    return np.r_[(low + high - side) // 2, side, side]


def _wide_square(picture: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The largest square in the picture, as near to its middle as holding the person allows."""
    size = picture[1] - picture[0]
    side = max(size.min(), person[2])
    middle = (picture.sum(axis=0) - side) // 2
    corner = middle.clip(person[:2] + person[2:] - side, person[:2])
    inside = corner.clip(picture[0], picture[1] - side)
    return np.r_[np.where(size < side, middle, inside), side, side]
