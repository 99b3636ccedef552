"""A video model's scores of windows in memory."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.events.scorer import PERSON_SIDE, DetectorName, Scorer
from viewaug.methods.hf.shots import ShotFormat, Take
from viewaug.models.towers.tower import Tower


class VideoScorer(Scorer):
    side = PERSON_SIDE

    def __init__(
        self,
        score: Callable[[Take], np.ndarray],
        tower: Callable[[], Tower],
        seconds: float,
        boxes: PersonBoxes | None,
    ) -> None:
        """`tower` loads the model, which a training on cached features never needs."""
        self._score, self._tower, self.seconds = score, tower, seconds
        self.detector = DetectorName(weights=boxes.weights) if boxes else None

    @cached_property
    def frames(self) -> int:  # type: ignore[override]
        return self._tower().frames

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        return np.array([self._score(self._take(footage, span)) for span in spans])

    def _take(self, footage: Footage, span: Span) -> Take:
        frames, info, grid, people = footage.excerpt(span)
        sightings = people if self.detector else None
        followed = people if people and people.rooms is not None else sightings
        shots = ShotFormat(self.frames, self._tower().side, grid.count / grid.fps)
        (take,) = shots.cut(info, grid, lambda ns: (frames[n] for n in ns), sightings, followed)
        return take
