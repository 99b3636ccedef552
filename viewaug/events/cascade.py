"""Sparing a model's costly streams the windows of which its cheap ones are sure."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from viewaug.data.protocol.untrimmed import Span
from viewaug.events.finder import Recogniser
from viewaug.events.footage import Footage, Look
from viewaug.events.scorer import Scorer
from viewaug.terminal import say

Combine = Callable[[Mapping[str, np.ndarray]], np.ndarray]

_SURE = 0.8
"""The cheap streams' probability, from their share of the weights alone, that settles a window."""
_STALL = 1.0
"""The most seconds that one window may take from a live camera."""


class Cascade(Scorer):
    """A costly stream. Where it is not asked, it repeats what the cheap ones say."""

    def __init__(self, name: str, scorers: Mapping[str, Scorer], combine: Combine) -> None:
        self._own, self._scorers, self._combine = scorers[name], scorers, combine
        self.seconds, self.frames = self._own.seconds, self._own.frames
        self.detector, self.side = self._own.detector, self._own.side
        self.resting = False
        """Whether it is never asked."""

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        cheap = {n: own.score(footage, spans) for n, own in self._scorers.items() if not own.costly}
        silent = np.ones_like(next(iter(cheap.values())))
        scores = self._combine(dict.fromkeys(self._scorers, silent) | cheap)
        doubtful = np.flatnonzero(scores.max(1) < _SURE).tolist()
        if doubtful and not self.resting:
            scores[doubtful] = self._own.score(footage, [spans[n] for n in doubtful])
        return scores

    def timed(self) -> float:
        """The seconds that a window takes on this machine, once the model is loaded."""
        frame = np.random.default_rng(0).integers(256, size=(240, 320, 3), dtype=np.uint8)
        look = Look(0.0, True, np.array([[100, 20, 200, 220, 1]], np.float32))
        footage = Footage(self.frames / self.seconds, None, [0.0], [frame], [look])
        for _ in range(2):
            began = time.perf_counter()
            self._own.score(footage, [(0.0, self.seconds)])
        return time.perf_counter() - began


def cascaded(scorers: Mapping[str, Scorer], combine: Combine) -> dict[str, Scorer]:
    if all(own.costly for own in scorers.values()):
        return dict(scorers)
    return {n: Cascade(n, scorers, combine) if own.costly else own for n, own in scorers.items()}


def without_slow_streams(model: Recogniser) -> Recogniser:
    """For a live camera, whose frames would be dropped while such a stream ran."""
    costs = {n: own.timed() for n, own in model.scorers().items() if isinstance(own, Cascade)}
    slow = [name for name, seconds in costs.items() if seconds > _STALL]
    for name in slow:
        say(
            f"The {name} stream takes {costs[name]:.1f} s a window on this machine, which is too "
            "slow for a live camera. The other streams name the events without it."
        )

    def scorers() -> Mapping[str, Scorer]:
        made = model.scorers()
        for name, own in made.items():
            if isinstance(own, Cascade):
                own.resting = name in slow
        return made

    return replace(model, scorers=scorers)
