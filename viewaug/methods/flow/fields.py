"""The optical flow within a square around the person, and its cached product."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from viewaug.data.cache.entry import Entry
from viewaug.data.cache.framing import cut, resize
from viewaug.data.cache.product import Content, Product
from viewaug.data.cache.sightings import CachedSightings, PersonBoxes, singled_out
from viewaug.data.clip import Clip
from viewaug.data.sampling import spans
from viewaug.perception.sightings import Sightings
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import Grid, VideoInfo, time_grid

RATE = 15.0
"""Frames a second, at most."""
MARGIN = 0.15
"""Added on each side of the person's box, as a share of its width and height."""
SIDE = 64
"""Pixels along the square, when frames are compared."""
CELLS = 16
"""Vectors along the square, when they are kept."""
_BESIDE = 2
"""The columns of cells on each side that are taken to show the background."""


def squares_of(info: VideoInfo, grid: Grid, followed: Sightings | None) -> np.ndarray:
    """Left, top, width and height (T,4) around the person, or else around the whole picture."""
    if followed and (person := followed.windows(info, grid, MARGIN)) is not None:
        return person
    side = max(info.size)
    whole = (info.width - side) // 2, (info.height - side) // 2, side, side
    return np.tile(whole, (grid.count, 1))


def flow_fields(
    frames: Iterable[np.ndarray], squares: np.ndarray, times: np.ndarray
) -> Iterator[np.ndarray]:
    """Float16 (CELLS, CELLS, 2) from each RGB frame to the next, in squares a second.

    Both frames are cut at the first one's square, so a square that moves adds no flow. What the
    background beside the person does is subtracted, so a camera that pans adds none either.
    """
    estimator = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_FAST)
    estimator.setFinestScale(0)
    estimator.setVariationalRefinementIterations(0)
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
    for pair, square, gap in zip(pairwise(greys), squares[:-1], np.diff(times), strict=True):
        before, after = (resize(cut(grey, square), (SIDE, SIDE)) for grey in pair)
        field = resize(estimator.calc(before, after, None), (CELLS, CELLS))  # type: ignore[call-overload]
        beside = np.hstack([field[:, :_BESIDE], field[:, -_BESIDE:]])
        yield ((field - np.median(beside, axis=(0, 1))) / (SIDE * gap)).astype(np.float16)


@dataclass(frozen=True, slots=True)
class CachedFlow:
    entry: Entry

    def parts(self, seconds: float) -> list[range]:
        """The numbers of each window's frames."""
        return spans(self.entry.length + 1, max(1, round(seconds * self.entry.facts["fps"])))

    def windows(self, seconds: float) -> Iterator[tuple[float, float, np.ndarray]]:
        """Each window's start and end, and the fields (T, CELLS, CELLS, 2) between its frames."""
        fps = self.entry.facts["fps"]
        for part in self.parts(seconds):
            fields = np.frombuffer(b"".join(self.entry.read(part[:-1])), "<f2")
            yield part.start / fps, part.stop / fps, fields.reshape(-1, CELLS, CELLS, 2)


@dataclass(frozen=True)
class Flow(Product[CachedFlow]):
    kind = "person_flow"

    boxes: PersonBoxes | None

    @property
    def needs(self) -> tuple[Product, ...]:
        return (self.boxes,) if self.boxes else ()

    def key(self, clip: Clip) -> object:
        return RATE, MARGIN, SIDE, CELLS

    def plan(self, clip: Clip, boxes: CachedSightings | None = None) -> Content:
        info = probe(clip.video, clip.fps)
        grid = time_grid(clip.video, info, clip.start, clip.end, RATE)

        def records() -> Iterator[bytes]:
            squares = squares_of(info, grid, boxes.read() if boxes else singled_out(clip))
            # Twice the pixels that are needed, so that whole pixels place the square well enough.
            side = max(round(min(info.size) * min(1, 2 * SIDE / squares[:, 2].min())), 1)
            frames = iter_frames(
                clip.video, clip.start, clip.end, fps=clip.fps, max_fps=RATE, short_side=side
            )
            shrunk = np.rint(squares * side / min(info.size)).astype(int)
            for field in flow_fields(frames, shrunk, np.array(grid.times())):
                yield field.astype("<f2").tobytes()

        return Content(records(), grid.count - 1, grid.count * CELLS**2 * 4, {"fps": grid.fps})

    def open(self, clip: Clip, entry: Entry, boxes: object = None) -> CachedFlow:
        return CachedFlow(entry)
