"""A few looks for people in a clip: enough to say where they are, at a small cost."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from viewaug.perception.boxes import distinct, iou, room_around, share_inside
from viewaug.perception.detectors import DETECTION_SIDE, Detector
from viewaug.perception.route import WHOLE_FRAME, Box
from viewaug.perception.tracking import follow, interpolate, steady_windows
from viewaug.perception.video_detector import VideoDetector
from viewaug.video.decode import iter_frames
from viewaug.video.info import Grid, VideoInfo

SURE = 0.7
"""The least score that counts as a person."""

GLIMPSED = 0.3
"""The least score that counts where there is another reason to expect somebody."""

_FEWEST_LOOKS = 4
_LOOKS_A_SECOND = 1.0
_STEPS_A_SECOND = 4
QUICK_SIDE = 256
SMALLEST_SIDE = 96


@dataclass(frozen=True)
class Sightings:
    """The people who were seen at each of S looks, which are evenly spaced in time."""

    times: np.ndarray
    """(S,) seconds from the clip's start."""
    people: list[np.ndarray]
    """Float32 (N,5) for each look: left, top, right, bottom in the video's pixels, and a score."""
    rooms: np.ndarray | None = None
    """(S,4) where one person was singled out: the part of each look that leaves the others out.

    `people` then holds that person alone, at every look.
    """

    def within(self, box: Box, size: tuple[int, int]) -> "Sightings":
        """Single out the person whom `box` marks. If the detector saw nobody there, it is them."""
        region = np.array(box) * np.tile(size, 2)
        for threshold in (SURE, GLIMPSED):
            inside = [distinct(found[_marked(found, region)]) for found in self.sure(threshold)]
            if (boxes := follow(inside, self.rate, region)) is not None:
                rooms = [
                    room_around(own, found[iou(found, own) < 0.7, :4], size)
                    for own, found in zip(boxes, map(distinct, self.sure()), strict=True)
                ]
                return Sightings(self.times, _certain(boxes), np.array(rooms))
        return Sightings(np.zeros(1), _certain(region[None]), region[None])

    def has_company(self, size: tuple[int, int]) -> bool:
        """Whether the whole frame shows others than the person who was singled out."""
        return self.rooms is not None and bool((self.rooms != [0, 0, *size]).any())

    @property
    def rate(self) -> float:
        """Looks a second."""
        return 1 / float(np.diff(self.times).mean()) if len(self.times) > 1 else _LOOKS_A_SECOND

    def sure(self, threshold: float = SURE) -> list[np.ndarray]:
        return [found[found[:, 4] >= threshold] for found in self.people]

    def anyone(self, start: float, end: float) -> bool:
        """Whether someone was seen between these seconds, or at the look before or after."""
        first, stop = np.searchsorted(self.times, [start, end])
        return any(
            (found[:, 4] >= SURE).any() for found in self.people[max(first - 1, 0) : stop + 1]
        )

    def main_person(self, threshold: float = SURE) -> np.ndarray | None:
        """The box (S,4) of the most prominent person at each look, or None if nobody was seen."""
        if self.rooms is not None:
            return np.concatenate(self.people)[:, :4]
        return follow(self.sure(threshold), self.rate)

    def windows(
        self, info: VideoInfo, grid: Grid, margin: float, threshold: float = SURE
    ) -> np.ndarray | None:
        """`steady_windows` (T,4) on the main person, for each frame of `grid`; or None."""
        if (boxes := self.main_person(threshold)) is None:
            return None
        times = np.arange(grid.count) / grid.fps
        steps = np.arange(math.ceil(times[-1] * _STEPS_A_SECOND) + 1) / _STEPS_A_SECOND
        path = interpolate(steps, self.times, boxes)
        return steady_windows(path, _STEPS_A_SECOND, times, margin, info.size)


def is_searched(info: VideoInfo) -> bool:
    """A tiny picture is a crop of someone already, or shows too little of them to be cropped."""
    return min(info.size) >= SMALLEST_SIDE


def look_numbers(info: VideoInfo, grid: Grid) -> list[int]:
    """The frames of `grid` to look at: the middles of equal parts. A tiny picture has none."""
    if not is_searched(info):
        return []
    wanted = max(_FEWEST_LOOKS, math.ceil(grid.count / grid.fps * _LOOKS_A_SECOND))
    parts = min(wanted, grid.count)
    return [(2 * part + 1) * grid.count // (2 * parts) for part in range(parts)]


def look(
    detector: Detector,
    path: Path,
    info: VideoInfo,
    grid: Grid,
    numbers: list[int],
    box: Box | None = None,
) -> Iterator[np.ndarray]:
    """The people, as in `Sightings.people`, in the frames of `grid` with these `numbers`.

    `box` is where somebody is expected.
    """
    scale = np.array([*info.size, *info.size, 1], np.float32)
    find = VideoDetector(partial(search, detector, box=box or WHOLE_FRAME), QUICK_SIDE)
    frames = iter_frames(
        path, grid.start, fps=info.fps, max_fps=grid.fps, short_side=DETECTION_SIDE, numbers=numbers
    )
    for number, frame in zip(numbers, frames, strict=True):
        yield find(frame, number / grid.fps) * scale


def search(
    detector: Detector, frame: np.ndarray, side: int = QUICK_SIDE, box: Box = WHOLE_FRAME
) -> np.ndarray:
    """A quick look, and a thorough one if that finds nobody in `box`: they may be far away."""
    found = detector(frame, side)
    seen = ((found[:, 4] >= SURE) & _marked(found, np.array(box))).any()
    if min(frame.shape[:2]) > 1.25 * side and not seen:
        return detector(frame, min(frame.shape[:2]))
    return found


def _marked(found: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Which detections lie mostly in `region`. A box that was drawn by hand is never exact."""
    return share_inside(found, region) >= 0.5


def _certain(boxes: np.ndarray) -> list[np.ndarray]:
    return list(np.column_stack([boxes, np.ones(len(boxes))]).astype(np.float32)[:, None])
