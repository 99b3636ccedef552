"""A video model's scores of windows in memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.events.scorer import PERSON_SIDE, DetectorName, Scorer
from viewaug.methods.hf.shots import ShotFormat, Take


class VideoScorer(Scorer):
    side = PERSON_SIDE

    def __init__(
        self, score: Callable[[Take], np.ndarray], shots: ShotFormat, boxes: PersonBoxes | None
    ) -> None:
        self._score, self._shots = score, shots
        self.seconds, self.frames = shots.seconds, shots.frames
        self.detector = DetectorName(weights=boxes.weights) if boxes else None

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        return np.array([self._score(self._take(footage, span)) for span in spans])

    def _take(self, footage: Footage, span: Span) -> Take:
        frames, info, grid, people = footage.excerpt(span)
        sightings = people if self.detector else None
        followed = people if people and people.rooms is not None else sightings
        shots = replace(self._shots, seconds=grid.count / grid.fps)
        (take,) = shots.cut(info, grid, lambda ns: (frames[n] for n in ns), sightings, followed)
        return take
