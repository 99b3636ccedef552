"""Everybody's boxes in each frame of a video, from a detector that works only as it must."""

from typing import NamedTuple

import numpy as np

from viewaug.perception.change import changed, thumbnail
from viewaug.perception.detectors import DETECTION_SIDE, Detector

_STILL_REST = 10.0
"""The most seconds between looks at full size while nothing changes."""
_EMPTY_REST = 300.0
"""A still scene without people rests for as long as it has been so, up to this many seconds."""

_FEWEST_CELLS = 6
"""Of a thumbnail, for a change to count."""

_LIKELY = 0.5
"""The least score of a box that may be a person."""

_LARGE = 0.4
_COARSE_SIDE = 320
"""It is enough while everybody is as tall or wide as `_LARGE` of the frame's shorter side."""


class Stirring(NamedTuple):
    """How little somebody may move, and keep the box that they had."""

    share: float
    """Of the box, that may change."""
    reach: float
    """How far beyond the box, as a share of its size."""
    seconds: float
    """For how long."""


TIGHT, LOOSE = Stirring(0.1, 0.03, 3.0), Stirring(0.35, 0.1, 6.0)
"""The second suits a box that gets a margin, or that only says that somebody is there."""


class VideoDetector:
    """Call it with the frames of one video, in order. Not to be shared between threads.

    A frame is compared with the one that the detector saw last, so slow changes add up.
    """

    def __init__(
        self, detector: Detector, side: int = DETECTION_SIDE, stirring: Stirring = TIGHT
    ) -> None:
        self._detector, self._side, self._stirring = detector, side, stirring
        self._seen = self._previous = np.empty((0, 0, 3), np.float32)
        self._found = np.empty((0, 5), np.float32)
        self._searched = -np.inf
        self._empty_since = np.inf

    def __call__(self, frame: np.ndarray, time: float) -> np.ndarray:
        """Uint8 RGB (H,W,3) at `time` seconds, to its people (N,5) as a `Detector` gives them."""
        small = thumbnail(frame)
        change = changed(self._seen, small)
        previous, self._previous = self._previous, small
        unchanged, stirring = change.sum() < _FEWEST_CELLS, self._stirring
        # Somebody who has left leaves stillness behind, and may have changed little of their box.
        if not unchanged and stirring != TIGHT and changed(previous, small).sum() < _FEWEST_CELLS:
            stirring = TIGHT
        people = self._found[self._found[:, 4] >= _LIKELY, :4]
        self._empty_since = np.inf if len(people) else min(self._empty_since, time)
        still = np.clip(self._searched - self._empty_since, _STILL_REST, _EMPTY_REST)
        rest = still if unchanged else self._stirring.seconds
        if 0 <= time - self._searched < rest:
            if _beyond_stirring(change, people, stirring).sum() < _FEWEST_CELLS:
                return self._found.copy()
            if self._side > _COARSE_SIDE and _are_large(people, change.shape):
                return self._look(frame, small, _COARSE_SIDE)
        self._searched = time
        return self._look(frame, small, self._side)

    def _look(self, frame: np.ndarray, small: np.ndarray, side: int) -> np.ndarray:
        self._seen, self._found = small, self._detector(frame, side)
        return self._found.copy()


def _beyond_stirring(change: np.ndarray, people: np.ndarray, most: Stirring) -> np.ndarray:
    """The mask (h,w), less the boxes (N,4) in which little has changed."""
    outline = most.reach * (people[:, 2:] - people[:, :2])
    boxes = np.hstack([people[:, :2] - outline, people[:, 2:] + outline]).clip(0, 1)
    stirring, moving = np.zeros((2, *change.shape), bool)
    for left, top, right, bottom in (boxes * (change.shape[::-1] * 2)).round().astype(int):
        box = np.s_[top:bottom, left:right]
        (stirring if change[box].sum() < most.share * change[box].size else moving)[box] = True
    return change & (moving | ~stirring)


def _are_large(people: np.ndarray, shape: tuple[int, ...]) -> bool:
    sides = ((people[:, 2:] - people[:, :2]) * shape[::-1]).max(axis=1)
    return len(people) > 0 and sides.min() >= _LARGE * min(shape)
