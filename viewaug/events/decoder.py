"""From the scores of windows to events, as they arrive: a semi-Markov Viterbi decoder, online."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viewaug.events.background import BACKGROUND
from viewaug.events.footage import TIE
from viewaug.events.pool import ladder
from viewaug.events.prediction import Event
from viewaug.events.profile import Profile

_STEPS = 8
"""Moments in the shortest window. An event starts and ends between two of them."""
_LONG = 1.25
"""A class is long if it usually lasts this many times its window."""
_CEILING = 2.5
"""A window's evidence levels off here, or a class that is sure would crowd out its neighbours."""
_SUITS = 0.4
"""The width of the bell, over the log of their lengths' ratio, by which a window suits a class."""
_STEADY = 0.9
"""The share of its recent best probability at which a class goes on."""
_SLIVER = 1.5
"""A pause of fewer moments is only where two windows failed to meet, and joins the next event."""
_GAP, _ABSENT = -1.0, -6.0
"""The evidence for an event between two of its windows, and in an empty scene."""
_COST, _COST_POWER = 0.7, 0.75
"""An event starts at a cost of this many nats, times its `Duration.short` to this power."""
_WEAK = 0.5
"""The decoder waits as long as this evidence takes to repay the cost, and then it decides."""
_NOTHING = 0
"""The first state. Each of the others is a class."""


@dataclass
class _Paths:
    """For each state, the best way to be in it at the end of one moment."""

    totals: np.ndarray
    """(states,) nats. A path that contradicts a decision has -inf."""
    states: np.ndarray
    """(states, moments): its state in each undecided moment."""


class Probe(NamedTuple):
    """A window whose scores the decoder wants for each moment."""

    length: float
    ahead: float
    """It ends this many seconds after the moment."""


class Decoder:
    """It finds the sequence of events with the most evidence, less a cost for each.

    A short event is the window that fits it, and any that go on from there. A long one is a run of
    moments, each judged by the window around it. It costs more, so that a doubtful half minute
    does not split a meal.
    """

    _scores: np.ndarray

    def __init__(self, classes: list[str], profile: Profile, suited: Sequence[float]) -> None:
        """`suited` has the length of window for each class but the background."""
        self._profile = profile
        self._named = np.array([name != BACKGROUND for name in classes])
        self._labels = ["", *np.array(classes, object)[self._named]]
        durations = [profile.durations[name] for name in self._labels[1:]]
        short, usual = np.array([(own.short, own.usual) for own in durations]).T
        long = usual > _LONG * np.array(suited)
        lengths = ladder(np.array(suited)[~long].tolist())
        self.step = float(lengths.min(initial=max(suited))) / _STEPS
        """A moment's seconds."""

        misfits = np.log(lengths[:, None] / suited) / _SUITS
        self._handicaps = np.where(long, np.inf, profile.margin + misfits**2 / 2)
        """(probes, classes), in nats a second."""
        self.probes = [Probe(length, 0.0) for length in lengths.tolist()]
        self._spans = [math.floor(length / self.step + TIE) for length in lengths]
        """The moments for which each probe speaks."""
        if long.any():
            self._handicaps = np.vstack([self._handicaps, np.where(long, 0, np.inf)])
            self.probes.append(Probe(max(suited), (max(suited) - self.step) / 2))
            self._spans.append(1)
        self._costs = np.r_[0, _COST * short**_COST_POWER]
        self._reach = max(self._spans) + max(self._spans) // _STEPS
        """Moments that stay open: a little over a window, in case the next one fits better."""
        self._waits = np.maximum(self._costs / _WEAK, self.step * self._reach)
        self._reset()

    @property
    def delay(self) -> float:
        """The most seconds for which a moment stays undecided."""
        return float(self._waits.max()) + self.step

    def push(self, start: float, end: float, scores: np.ndarray | None) -> list[Event]:
        """The next moment, with the probabilities (probes, classes) of its windows.

        None is an empty scene. It returns the events that are now known to have begun, which have
        no end, or ended.
        """
        self._moments.append((start, end))
        self._scores = np.vstack([self._scores, np.zeros(len(self._labels))])
        paths = self._waited((end - start) * (_ABSENT if scores is None else _GAP))
        if scores is None:
            self._history.clear()  # No window reaches back past it.
        else:
            self._add_windows(paths, scores)
        self._history.append(paths)
        return self._decide(self._settled(end))

    def flush(self) -> list[Event]:
        """Decide every moment, end the open event, and start afresh."""
        events = self._decide(len(self._moments)) + self._close()
        self._reset()
        return events

    def _reset(self) -> None:
        totals = np.r_[0, np.full(len(self._labels) - 1, -np.inf)]
        first = _Paths(totals, np.empty((len(totals), 0), np.int16))
        self._history = deque([first], maxlen=self._reach)
        """The paths at each moment from which a window may yet start."""
        self._moments: deque[tuple[float, float]] = deque()
        self._scores = np.empty((0, len(totals)))
        """(moments, states): the highest probability of any window over each undecided moment."""
        self._state, self._open, self._sum = _NOTHING, Event(-np.inf, None, "", 0), 0.0

    def _waited(self, evidence: float) -> _Paths:
        """The paths after a moment that no window covers."""
        last, own = self._history[-1], np.arange(len(self._labels), dtype=np.int16)
        sources = np.r_[last.totals.argmax(), own[1:]]
        totals = last.totals[sources] + evidence * (own != _NOTHING)
        return _Paths(totals, np.column_stack([last.states[sources], own]))

    def _add_windows(self, paths: _Paths, scores: np.ndarray) -> None:
        """Improve `paths` with the windows of this moment."""
        evidence = self._profile.evidence(scores, self._named) - self._handicaps
        evidence = np.where(np.isinf(evidence), evidence, _CEILING * np.tanh(evidence / _CEILING))
        for span, gains, own in zip(self._spans, evidence, scores[:, self._named], strict=True):
            span = min(span, len(self._history))
            before, seconds = self._history[-span], self._moments[-1][1] - self._moments[-span][0]
            best = before.totals.argmax()
            entering = before.totals[best] - self._costs
            totals = np.maximum(entering, before.totals) + seconds * np.r_[-np.inf, gains]
            better = np.flatnonzero(totals > paths.totals)
            sources = np.where(entering[better] > before.totals[better], best, better)
            paths.totals[better] = totals[better]
            paths.states[better, :-span] = before.states[sources]
            paths.states[better, -span:] = better[:, None]
            recent = self._scores[-span:, 1:]
            np.maximum(recent, own, out=recent, where=np.isfinite(gains))
            self._prolong(paths, np.where(own >= _STEADY * recent[0], gains, -np.inf))

    def _prolong(self, paths: _Paths, gains: np.ndarray) -> None:
        """An event goes on, a moment at a time, while its class's windows stay as sure."""
        last, (start, end) = self._history[-1], self._moments[-1]
        totals = last.totals + (end - start) * np.r_[-np.inf, gains]
        better = np.flatnonzero(totals > paths.totals)
        paths.totals[better] = totals[better]
        paths.states[better] = np.column_stack([last.states[better], better])

    def _settled(self, now: float) -> int:
        """How many moments are out of any window's reach, and either agreed on or overdue."""
        newest, out_of_reach = self._history[-1], len(self._moments) - len(self._history) + 1
        totals = np.array([paths.totals for paths in self._history])
        contenders = np.isfinite(totals) & (totals >= totals.max(1, keepdims=True) - self._costs)
        for number, best in enumerate(newest.states[newest.totals.argmax(), :out_of_reach]):
            states = np.array([paths.states[:, number] for paths in self._history])
            rivals, waited = states[contenders], now - self._moments[number][0]
            if (rivals != best).any() and waited < self._waits[rivals].max() - TIE:
                return number
            contenders &= states == best
        return out_of_reach

    def _decide(self, count: int) -> list[Event]:
        """Settle the oldest moments as the best path has them."""
        newest, events = self._history[-1], []
        decided = newest.states[newest.totals.argmax(), :count]
        for paths in self._history:
            own = paths.states[:, :count]
            paths.totals[(own != decided[: own.shape[1]]).any(axis=1)] = -np.inf
            paths.states = paths.states[:, count:]
        for state, scores in zip(decided.tolist(), self._scores, strict=False):
            start, end = self._moments.popleft()
            if state != self._state:
                events += self._close()
                if self._state == _NOTHING and start - self._open.start < _SLIVER * self.step:
                    start = self._open.start
                self._state, self._sum = state, 0.0
                self._open = Event(round(start, 3), None, self._labels[state], float(scores[state]))
                events += [self._open] * int(state != _NOTHING)
            self._sum += (end - start) * float(scores[state])
            self._end = end
        self._scores = self._scores[count:]
        return events

    def _close(self) -> list[Event]:
        """An event's score is the mean over its moments."""
        if self._state == _NOTHING:
            return []
        score = min(self._sum / (self._end - self._open.start), 1.0)
        return [replace(self._open, end=round(self._end, 3), score=score)]
