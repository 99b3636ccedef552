"""What a run knows of its events besides how they look: how long they last, and thresholds."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Annotated, Self

import numpy as np

from viewaug.events.presence import Signs
from viewaug.schema import Share, between, section

_SHORTEST = 0.1
_FLOOR = 0.01
"""Added to each probability, so that no window is evidence of more than about 5 nats."""
_RIVAL = 0.4
"""What the likeliest other class counts against a class."""
Seconds = Annotated[float, between(_SHORTEST, 1e7)]


@section
class Duration:
    """The lower quartile and the median of a class's labelled clips."""

    short: Seconds
    usual: Seconds

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Self:
        return cls(*np.quantile(seconds, [0.25, 0.5]).clip(min=_SHORTEST).round(3).tolist())


@section
class Profile:
    durations: dict[str, Duration]
    signs: Signs = field(default_factory=Signs)
    unknown: Share = 0.0
    """The least probability of an event's class."""
    background: Annotated[float, between(0, 1000)] = 0.3
    """What the background's probability counts against a class."""
    margin: Annotated[float, between(0, 10)] = 0.0
    """The nats that a short event must have to spare: the best of many windows flatters it."""

    def evidence(self, scores: np.ndarray, named: np.ndarray) -> np.ndarray:
        """Probabilities (N, classes) -> nats (N, named) for each class's event against none."""
        own, background = scores[:, named], scores[:, ~named].sum(1, keepdims=True)
        ranked = np.sort(np.pad(own, ((0, 0), (1, 0))))
        rivals = np.where(np.equal(own, ranked[:, -1:]), ranked[:, -2:-1], ranked[:, -1:])
        against = self.background * background + _RIVAL * rivals
        against = np.where(own < self.unknown, np.maximum(against, self.unknown), against)
        return np.log((own + _FLOOR) / (against + _FLOOR))

    def within(self, seconds: float) -> "Profile":
        """For footage of this length, which may hold only a part of a long event."""
        durations = {
            name: Duration(max(min(own.short, seconds / 2), _SHORTEST), own.usual)
            for name, own in self.durations.items()
        }
        return replace(self, durations=durations)
