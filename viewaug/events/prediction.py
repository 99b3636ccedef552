"""What a recognizer says of a video."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viewaug.perception.route import Box, Step


class Window(NamedTuple):
    """Seconds into a video, and the scores (classes,) of that stretch."""

    start: float
    end: float
    scores: np.ndarray


@dataclass(frozen=True)
class Event:
    start: float
    end: float | None
    """None in the notice that it has begun. Every event of a timeline has one."""
    label: str
    score: float
    person: int | None = None
    """The number of their track, where several people are followed."""
    box: Box | None = None

    @property
    def seconds(self) -> float:
        return 0.0 if self.end is None else self.end - self.start

    def to_json(self) -> dict[str, Any]:
        return {k: v for k, v in asdict(self).items() if v is not None or k == "end"}


@dataclass(frozen=True)
class Prediction:
    video: Path | None
    """None for frames in memory."""
    label: str | None
    """The best class, or None for a video with no event."""
    score: float
    """That class's, or 0."""
    scores: dict[str, float]
    """Every class, best first. They sum to 1."""
    timeline: list[Event]
    """In order. Time with no known activity is left out."""
    people: dict[int, list[Step]] = field(default_factory=dict, repr=False)
    """Where each `person` of the timeline was, about twice a second. The JSON leaves it out."""

    @classmethod
    def of(
        cls, video: Path | None, classes: Sequence[str], overall: np.ndarray, timeline: list[Event]
    ) -> "Prediction":
        scores = {classes[i]: float(overall[i]) for i in np.argsort(-overall, kind="stable")}
        label, score = next(iter(scores.items())) if timeline else (None, 0.0)
        return cls(video, label, score, scores, timeline)

    def to_json(self) -> dict[str, Any]:
        whole = {name: getattr(self, name) for name in ("video", "label", "score", "scores")}
        return whole | {"timeline": [event.to_json() for event in self.timeline]}


def mean_scores(windows: Iterable[Window]) -> np.ndarray:
    """(classes,), with each window counting by its length."""
    starts, ends, scores = zip(*windows, strict=True)
    return np.average(scores, axis=0, weights=np.subtract(ends, starts))
