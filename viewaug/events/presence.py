"""Whether a scene is empty: it is if it lacks what all of a run's training clips had."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice, pairwise, zip_longest

import numpy as np

from viewaug.data.clip import Clip, grouped
from viewaug.events.movement import sampled_frames
from viewaug.perception.change import changed, thumbnail
from viewaug.perception.detectors import DETECTION_SIDE, Detector
from viewaug.perception.sightings import SURE, search
from viewaug.schema import section

GLANCE = 0.5
"""Seconds between the frames that are compared for movement."""
SIDE = 192
"""The short side at which they are."""

_FLAT = 3.0
"""The most that a blank picture's thumbnail varies, as a standard deviation in grey levels."""
_FEWEST_CELLS = 3
_CLIPS, _GLANCES = 24, 16
_SEARCHED_CLIPS = 8
_MOSTLY = 0.75


@section
class Signs:
    """What a scene shows during an event. The defaults are for footage that is not at hand."""

    picture: bool = True
    """Whether it is never blank."""
    stillness: float | None = 2.0
    """Seconds without movement after which it is empty. None if events may be still."""
    people: bool | None = None
    """Whether the detector sees somebody, who may then keep still. None is not known."""


class Activity:
    """Call it with a thumbnail every `GLANCE` seconds, to learn if anything may be happening."""

    def __init__(self, signs: Signs) -> None:
        self._signs, self._moved = signs, -np.inf
        self._last: np.ndarray | None = None

    def __call__(self, small: np.ndarray, time: float) -> bool | None:
        """None for the first, if the answer depends on movement."""
        last, self._last = self._last, small
        if self._signs.picture and is_blank(small):
            return False
        if self._signs.stillness is None:
            return True
        if last is None:
            return None
        self._moved = time if _moves(last, small) else self._moved
        return time - self._moved < self._signs.stillness + GLANCE / 2


def is_blank(small: np.ndarray) -> bool:
    return bool(small.std(axis=(0, 1)).max() < _FLAT)


def visible_signs(clips: Sequence[Clip], glances: Callable[[Clip], list[np.ndarray]]) -> Signs:
    """From the thumbnails, `GLANCE` apart, of a few clips of each class."""
    seen = [glances(clip) for clip in sample(clips, _CLIPS)]
    picture = not any(all(map(is_blank, own)) for own in seen)
    moves = [[_moves(*pair) for pair in pairwise(own)] for own in seen]
    if not all(map(any, moves)):
        return Signs(picture, None)
    rests = [len(list(run)) for own in moves for moving, run in groupby(own) if not moving]
    return Signs(picture, GLANCE * max(rests, default=0))


def glances_at(clip: Clip, seconds: float) -> list[np.ndarray]:
    """Thumbnails from the first seconds of a clip that lasts this long."""
    count = int(np.clip(round(seconds / GLANCE), 3, _GLANCES))
    start = clip.start or 0.0
    first = replace(clip, end=start + min(seconds, _GLANCES * GLANCE))
    return list(map(thumbnail, sampled_frames(first, count, SIDE)))


def shows_people(clips: Sequence[Clip], detector: Detector) -> bool:
    """Whether the detector sees somebody in most clips, and in some of every class."""

    def anyone(clip: Clip) -> bool:
        frames = sampled_frames(clip, 3, DETECTION_SIDE)
        return any((search(detector, frames[n])[:, 4] >= SURE).any() for n in (1, 0, 2))

    first = sample(clips, _SEARCHED_CLIPS)
    found = {clip: anyone(clip) for clip in first}
    if np.mean(list(found.values())) < _MOSTLY:
        return False
    classes = grouped(clips, lambda clip: clip.label).values()
    return all(any(map(found.get, own)) or any(map(anyone, sample(own, 3))) for own in classes)


def sample(clips: Sequence[Clip], count: int) -> list[Clip]:
    """About this many, and at least one of each class, spread over each class's clips."""
    classes = list(grouped(clips, lambda clip: clip.label).values())
    each = -(-count // len(classes))
    spread = [own[:: max(len(own) // each, 1)] for own in classes]
    turns = filter(None, chain.from_iterable(zip_longest(*spread)))
    return list(islice(turns, max(count, len(classes))))


def _moves(before: np.ndarray, after: np.ndarray) -> bool:
    return bool(changed(before, after).sum() >= _FEWEST_CELLS)
