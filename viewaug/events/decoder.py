"""From each moment's scores to events, as the moments arrive: Viterbi's algorithm, online."""

from collections import deque
from dataclasses import replace

import numpy as np

from viewaug.events.background import BACKGROUND
from viewaug.events.prediction import Event
from viewaug.events.profile import Profile

_FLOOR = 0.02
"""Added to each probability, so that no moment is evidence of more than about 4 nats a second."""
_RIVAL = 0.4
"""A class with less than this share of another's probability has evidence against it."""
_ABSENT = -6.0
"""The evidence for any event in an empty scene."""
_COST, _COST_POWER = 0.7, 0.75
"""An event starts at a cost of this many nats, times a short one's seconds to this power."""
_WEAK = 0.5
"""The decoder waits as long as this evidence takes to repay the cost, and then it decides."""
_LEAST_WAIT = 1.0
_NOTHING = 0
"""The first state. Each of the others is a class."""


class Decoder:
    """It finds the sequence of states with the most evidence, less a cost for each event.

    A class that lasts longer costs more, so a doubtful half minute does not split a meal, and a
    two-second entry still counts. A moment is decided when all the best paths agree on it.
    """

    _totals: np.ndarray
    _paths: np.ndarray

    def __init__(self, classes: list[str], profile: Profile) -> None:
        self._classes, self._profile = classes, profile
        self._named = np.array([name != BACKGROUND for name in classes])
        self._labels = ["", *np.array(classes, object)[self._named]]
        short = np.array([profile.durations[name].short for name in self._labels[1:]])
        self._costs = np.r_[0, _COST * short**_COST_POWER]
        self._waits = np.maximum(self._costs / _WEAK, _LEAST_WAIT)
        self._reset()

    @property
    def delay(self) -> float:
        """The most seconds for which a moment stays undecided."""
        return float(self._waits.max())

    def push(self, start: float, end: float, scores: np.ndarray | None) -> list[Event]:
        """The probabilities (classes,) of the next moment, or None for an empty scene.

        It returns the events that are now known to have begun, which have no end, or ended.
        """
        best = self._totals.argmax()
        entering = self._totals[best] - self._costs
        switches = entering > self._totals
        self._paths[switches] = self._paths[best]
        self._paths = np.column_stack([self._paths, np.arange(len(self._labels), dtype=np.int16)])
        self._totals = np.maximum(entering, self._totals) - self._totals[best]
        self._totals[1:] += (end - start) * self._evidence(scores)
        own = np.zeros(len(self._labels)) if scores is None else np.r_[0, scores[self._named]]
        self._moments.append((start, end, own))

        events = []
        while self._moments:
            states = self._paths[np.isfinite(self._totals), 0]
            if (states != states[0]).any():
                if end - self._moments[0][0] < self._waits[states].max():
                    break
                self._totals[self._paths[:, 0] != self._paths[self._totals.argmax(), 0]] = -np.inf
            events += self._decide(self._paths[self._totals.argmax(), 0])
            self._paths = self._paths[:, 1:]
        return events

    def flush(self) -> list[Event]:
        """Decide every moment, end the open event, and start afresh."""
        path = self._paths[self._totals.argmax()]
        events = [event for state in path for event in self._decide(state)] + self._close()
        self._reset()
        return events

    def _reset(self) -> None:
        self._totals = -self._costs
        self._paths = np.empty((len(self._labels), 0), np.int16)
        """For each state, the best path to it through the undecided moments."""
        self._moments: deque[tuple[float, float, np.ndarray]] = deque()
        self._state, self._open, self._sum = _NOTHING, Event(0, 0, "", 0), 0.0

    def _evidence(self, scores: np.ndarray | None) -> np.ndarray | float:
        """For each class against nothing, in nats a second."""
        if scores is None:
            return _ABSENT
        own, background = scores[self._named], scores[~self._named].sum()
        second, best = np.sort(np.r_[0, own])[-2:]
        rivals = _RIVAL * np.where(np.equal(own, best), float(second), float(best))
        nothing = np.maximum(self._profile.background * background, self._profile.unknown + rivals)
        return np.log((own + _FLOOR) / (nothing + _FLOOR))

    def _decide(self, state: int) -> list[Event]:
        """Settle the oldest moment."""
        (start, end, scores), events = self._moments.popleft(), []
        if state != self._state:
            events = self._close()
            self._state, self._sum = state, 0.0
            self._open = Event(round(start, 3), None, self._labels[state], float(scores[state]))
            events += [self._open] * int(state != _NOTHING)
        self._sum += (end - start) * float(scores[state])
        self._end = end
        return events

    def _close(self) -> list[Event]:
        """An event's score is the mean probability of its class."""
        if self._state == _NOTHING:
            return []
        score = min(self._sum / (self._end - self._open.start), 1.0)
        return [replace(self._open, end=round(self._end, 3), score=score)]
