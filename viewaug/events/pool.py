"""Which overlapping windows a scorer is given, and what they say of any other window."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewaug.data.protocol.untrimmed import Span
from viewaug.errors import UserError
from viewaug.events.footage import TIE, Footage
from viewaug.events.scorer import Scorer

_SHORTEST = 0.5
_MOST_RATIO = 8
"""Of the longest window to the shortest. It bounds the frames that are held."""
_DOUBT = 0.3
"""The probability that must move between two windows, or that a class must have in both though
the background wins, for a window between them to be scored."""
_KEPT = 3
"""Scores are kept for this many of the longest windows."""


class _Density(NamedTuple):
    overlap: int
    """Windows of each length that cover a moment."""
    tolerance: float
    """The most by which a class's length differs from the nearest window's, as a factor."""


_DENSE, _SPARSE = _Density(8, 1.2), _Density(2, 1.6)


def ladder(lengths: Sequence[float], tolerance: float = _DENSE.tolerance) -> np.ndarray:
    """The fewest lengths that leave each of these within a factor of `tolerance` of one."""
    groups: list[list[float]] = []
    for length in sorted(lengths):
        if not groups or length > groups[-1][0] * tolerance**2:
            groups.append([])
        groups[-1].append(length)
    return np.array([math.sqrt(group[0] * group[-1]) for group in groups])


class _Scored(NamedTuple):
    """Windows of one length, in order."""

    middles: np.ndarray
    scores: np.ndarray

    def joined(self, other: "_Scored", oldest: float) -> "_Scored":
        middles, scores = map(np.concatenate, zip(self, other, strict=True))
        order = np.argsort(middles)
        order = order[middles[order] > oldest]
        return _Scored(middles[order], scores[order])

    def doubtful_gaps(self, newest: int, stride: float, named: np.ndarray) -> np.ndarray:
        """Half way from each of the newest windows to the one before, if an event may be there."""
        middles, scores = (each[-newest - 1 :] for each in self)
        disagree = np.abs(np.diff(scores, axis=0)).sum(1) / 2 > _DOUBT
        runners_up = scores[:, named] * ~named[scores.argmax(1), None]
        straddle = (runners_up[1:] + runners_up[:-1]).max(1) > _DOUBT
        return middles[1:][(disagree | straddle) & (np.diff(middles) < 1.5 * stride)] - stride / 2


class Pool:
    """A costly scorer gets few windows, and one more wherever its answer is in doubt."""

    def __init__(self, scorer: Scorer, durations: np.ndarray, seconds: float | None) -> None:
        """`durations` (classes,) is NaN for the background. `seconds` fixes the windows' length."""
        self.scorer, density = scorer, _SPARSE if scorer.costly else _DENSE
        self._named = ~np.isnan(durations)
        longest = seconds or scorer.seconds
        shortest = seconds or min(max(longest / _MOST_RATIO, _SHORTEST), longest)
        self.suited = durations[self._named].clip(shortest, longest).tolist()
        """The length of window that suits each class."""
        self.lengths = ladder(self.suited, density.tolerance)
        self._strides = self.lengths / density.overlap
        self.memory = float((self.lengths + self._strides / 2 * scorer.costly).max())
        """The seconds of footage that it may yet ask about."""
        self._next = np.zeros(len(self.lengths), int)
        self._scored = [_Scored(np.empty(0), np.empty((0, len(durations)))) for _ in self.lengths]

    def lag(self, length: float) -> float:
        """How long after a window of this length has ended the scorer's own are near enough."""
        kind = self._nearest(length)
        spare = self.lengths[kind] - length + self._strides[kind] * self.scorer.costly
        return max(float(spare) / 2, 0.0)

    def advance(self, footage: Footage, origin: float, until: float, end: bool, skip: bool) -> None:
        """Score the windows that end by `until`, or at the `end` those whose middles do.

        Windows lie on a grid from `origin`. With `skip`, only the newest of each length is scored.
        """
        wanted = []
        for kind, (length, stride) in enumerate(zip(self.lengths, self._strides, strict=True)):
            last = until - origin - (0 if end else length / 2)
            stop = max(math.floor(last / stride + 0.5 + TIE), self._next[kind], int(end))
            numbers = np.arange(max(self._next[kind], stop - 1 if skip else 0), stop)
            own, self._next[kind] = origin + (numbers + 0.5) * stride, stop
            near = own[:, None] + stride * np.array([-0.5, 0, 0.5])
            wanted.append(own[footage.present(near).any(axis=1)])
        self._score(footage, wanted, (origin, until))
        if self.scorer.costly and not skip:
            kinds = zip(self._scored, wanted, self._strides, strict=True)
            between = [
                own.doubtful_gaps(len(new), stride, self._named) for own, new, stride in kinds
            ]
            self._score(footage, between, (origin, until))

    def at(self, middles: np.ndarray, length: float, since: np.ndarray) -> np.ndarray:
        """Probabilities (middles, classes), from the scored windows of the nearest length.

        Each is NaN until there is such a window from about its time in `since`, or later.
        """
        kind = self._nearest(length)
        known, scores = self._scored[kind]
        covered = known.max(initial=-np.inf) >= since - self._strides[kind] / 2 - TIE
        found = np.full((len(middles), scores.shape[1]), np.nan)
        if covered.any():
            found[covered] = np.transpose([np.interp(middles[covered], known, s) for s in scores.T])
        return found

    def _score(self, footage: Footage, wanted: list[np.ndarray], bounds: Span) -> None:
        """`wanted` has the middles of the windows of each length."""
        counts, middles = list(map(len, wanted)), np.concatenate(wanted)
        if not len(middles):
            return
        halves = self.lengths.repeat(counts) / 2
        edges = np.column_stack([middles - halves, middles + halves]).clip(*bounds)
        scores = self.scorer.score(footage, [(start, stop) for start, stop in edges.tolist()])
        if not np.isfinite(scores).all():
            raise UserError("The run's model gives scores that are not finite: it has diverged.")
        oldest = middles.min() - _KEPT * self.lengths.max()
        added = map(_Scored, wanted, np.split(scores, np.cumsum(counts)[:-1]))
        self._scored = [
            own.joined(new, oldest) for own, new in zip(self._scored, added, strict=True)
        ]

    def _nearest(self, length: float) -> int:
        return int(np.abs(np.log(self.lengths / length)).argmin())
