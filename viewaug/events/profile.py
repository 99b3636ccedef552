"""What a run knows of its events besides how they look: how long they last, and thresholds."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Annotated, Self

import numpy as np

from viewaug.events.presence import Signs
from viewaug.schema import Share, between, section

_SHORTEST = 0.1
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
    """A class is an event while it is likelier than `unknown` and `background * p(background)`."""

    durations: dict[str, Duration]
    signs: Signs = field(default_factory=Signs)
    unknown: Share = 0.0
    background: Annotated[float, between(0, 1000)] = 0.3

    def within(self, seconds: float) -> "Profile":
        """For footage of this length, which may hold only a part of a long event."""
        durations = {
            name: Duration(max(min(own.short, seconds / 2), _SHORTEST), own.usual)
            for name, own in self.durations.items()
        }
        return replace(self, durations=durations)
