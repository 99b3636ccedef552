"""The flow model's scores of windows in memory. Windows that overlap share their flow."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

import numpy as np

from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.events.scorer import DetectorName, Scorer
from viewaug.methods.flow.fields import CELLS, RATE, flow_fields, squares_of

_NEAR = 0.1
"""A frame's flow is used again if its square has moved or grown by less than this share."""


class FlowScorer(Scorer):
    costly = False

    def __init__(
        self,
        score: Callable[[Iterable[np.ndarray]], np.ndarray],
        seconds: float,
        boxes: PersonBoxes | None,
    ) -> None:
        self._score, self.seconds, self.frames = score, seconds, round(seconds * RATE)
        self.detector = DetectorName(weights=boxes.weights) if boxes else None
        self._known: dict[float, tuple[np.ndarray, np.ndarray]] = {}
        """By a frame's time: a square, and the flow in it from that frame to the next."""

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        self._known = {time: own for time, own in self._known.items() if time >= footage.times[0]}
        return self._score(self._fields(footage, span) for span in spans)

    def _fields(self, footage: Footage, span: Span) -> np.ndarray:
        """Between the frames that came. An excerpt's repeated frames would pass for stillness."""
        _, info, grid, people = footage.excerpt(span)
        followed = people if people and (self.detector or people.rooms is not None) else None
        part = slice(*np.searchsorted(footage.times, np.subtract(span, 1e-6)))
        frames, times = footage.frames[part], footage.times[part]
        numbers = np.rint(np.subtract(times, span[0]) * grid.fps).astype(int)
        squares = squares_of(info, grid, followed)[numbers.clip(0, grid.count - 1)]
        for known, run in groupby(range(len(times) - 1), lambda n: self._has(times[n], squares[n])):
            if not known:
                own = list(run)
                pairs = slice(own[0], own[-1] + 2)
                fields = flow_fields(frames[pairs], squares[pairs], np.array(times[pairs]))
                self._known |= {times[n]: (squares[n], f) for n, f in zip(own, fields, strict=True)}
        shared = [self._known[time][1] for time in times[:-1]]
        return np.array(shared, np.float16).reshape(-1, CELLS, CELLS, 2)

    def _has(self, time: float, square: np.ndarray) -> bool:
        known = self._known.get(time)
        return known is not None and np.abs(known[0] - square).max() <= _NEAR * square[2]
