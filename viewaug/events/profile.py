"""What a run knows of its events besides how they look: how long they last, and thresholds."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from viewaug.events.presence import Signs

_SHORTEST = 0.1


class Duration(NamedTuple):
    """Seconds: the lower quartile and the median of a class's labelled clips."""

    short: float
    usual: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> Self:
        return cls(*np.quantile(seconds, [0.25, 0.5]).clip(min=_SHORTEST).tolist())


@dataclass(frozen=True)
class Profile:
    """A class is an event while it is likelier than `unknown + background * p(background)`."""

    durations: dict[str, Duration]
    signs: Signs = field(default_factory=Signs)
    unknown: float = 0.0
    background: float = 1.0

    def state(self) -> dict[str, Any]:
        return asdict(self) | {"durations": {k: list(v) for k, v in self.durations.items()}}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        durations = {name: Duration(*own) for name, own in state["durations"].items()}
        return cls(durations, Signs(**state["signs"]), state["unknown"], state["background"])
