"""Looking at a stream now and then, to know if the scene is empty and where the person is."""

from collections import deque
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from viewaug.data.cache.framing import resize
from viewaug.events.footage import Look
from viewaug.events.presence import GLANCE, SIDE, Activity, Signs, is_blank
from viewaug.events.scorer import DetectorName
from viewaug.perception.change import thumbnail
from viewaug.perception.detectors import DETECTION_SIDE
from viewaug.perception.sightings import GLIMPSED, QUICK_SIDE, SMALLEST_SIDE, SURE, search
from viewaug.perception.tracking import follow
from viewaug.perception.video_detector import LOOSE, VideoDetector
from viewaug.video.info import shrunk

SEARCH = 1.0
"""The most seconds between the detector's looks."""
_MEMORY = 3
"""Looks for which the person who is followed stays ahead of a rival."""


class Lookout:
    """For one stream of frames of one size."""

    def __init__(
        self,
        signs: Signs,
        needs_people: Callable[[], bool],
        detector: DetectorName | None,
        size: tuple[int, int],
    ) -> None:
        """`detector` is that of a model that follows the person."""
        self._activity, self._size = Activity(signs), size
        self._searched = min(size) >= SMALLEST_SIDE
        self._needs_people, self._detector = needs_people, detector
        self._followed: deque[np.ndarray] = deque(maxlen=_MEMORY)
        self._between_searches = (
            min(1 / detector.rate, SEARCH) if detector and detector.rate else SEARCH
        )
        self._searched_at = -np.inf

    @cached_property
    def interval(self) -> float:
        """Seconds from one look to the next."""
        return self._between_searches if self._by_people else GLANCE

    def __call__(self, frame: np.ndarray, time: float) -> Look | None:
        """None says nothing: it takes two frames to see movement."""
        small = thumbnail(self._shrunk(frame, SIDE))
        if self._by_people:
            person = np.empty((0, 5), np.float32) if is_blank(small) else self._person(frame, time)
            return Look(time, bool(len(person)), person if self._detector else None)
        if (present := self._activity(small, time)) is None:
            return None
        waited = time - self._searched_at > self._between_searches - GLANCE / 2
        due = waited and self._detector and self._searched
        return Look(time, present, self._person(frame, time) if present and due else None)

    @cached_property
    def _by_people(self) -> bool:
        return self._searched and self._needs_people()

    @cached_property
    def _find(self) -> VideoDetector:
        name = self._detector or DetectorName()
        if name.rate:
            return VideoDetector(name.load())
        return VideoDetector(partial(search, name.load()), QUICK_SIDE, LOOSE)

    def _person(self, frame: np.ndarray, time: float) -> np.ndarray:
        """(1,5) or (0,5). Somebody who was sure a moment ago needs only to be glimpsed."""
        self._searched_at = time
        found = self._find(self._shrunk(frame, DETECTION_SIDE), time)
        found[:, :4] *= np.tile(self._size, 2)
        expected = any((before[:, 4] >= SURE).any() for before in self._followed)
        sure = found[found[:, 4] >= SURE]
        found = found[found[:, 4] >= GLIMPSED] if expected and not len(sure) else sure
        if len(found) > 1:
            boxes = follow([*self._followed, found], 1 / self._between_searches)
            assert boxes is not None
            found = found[[np.abs(found[:, :4] - boxes[-1]).sum(axis=1).argmin()]]
        self._followed.append(found)
        return found

    def _shrunk(self, frame: np.ndarray, side: int) -> np.ndarray:
        return resize(frame, shrunk(self._size, side)) if min(self._size) > side else frame
