"""The flow model's scores of windows in memory."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.events.scorer import DetectorName, Scorer
from viewaug.methods.flow.fields import CELLS, RATE, flow_fields, squares_of


class FlowScorer(Scorer):
    def __init__(
        self,
        score: Callable[[Iterable[np.ndarray]], np.ndarray],
        seconds: float,
        boxes: PersonBoxes | None,
    ) -> None:
        self._score, self.seconds, self.frames = score, seconds, round(seconds * RATE)
        self.detector = DetectorName(weights=boxes.weights) if boxes else None

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        return self._score(self._fields(footage, span) for span in spans)

    def _fields(self, footage: Footage, span: Span) -> np.ndarray:
        """Between the frames that came. An excerpt's repeated frames would pass for stillness."""
        _, info, grid, people = footage.excerpt(span)
        followed = people if people and (self.detector or people.rooms is not None) else None
        part = slice(*np.searchsorted(footage.times, np.subtract(span, 1e-6)))
        times = np.array(footage.times[part]) - span[0]
        numbers = np.rint(times * grid.fps).astype(int).clip(0, grid.count - 1)
        fields = flow_fields(footage.frames[part], squares_of(info, grid, followed)[numbers], times)
        return np.array(list(fields), np.float16).reshape(-1, CELLS, CELLS, 2)
