"""Which overlapping windows a scorer is given, and what they say together of each moment."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viewaug.events.footage import TIE, Footage
from viewaug.events.scorer import Scorer

_SHORTEST = 0.5
_MOST_RATIO = 8
"""Of the longest window to the shortest. It bounds the frames that are held."""
_SUITS = 0.35
"""The width of the bell, over the log of their lengths' ratio, by which a class heeds a window."""
_SHARPNESS = 2
"""Scores are pooled as a mean of this power, since only windows that fit an event score high."""


class _Density(NamedTuple):
    overlap: int
    """Windows of each length that cover a moment."""
    tolerance: float
    """The most by which a class's length differs from the nearest window's, as a factor."""
    wait: float
    """A moment is pooled this many windows' lengths later, when the window nearest it has ended."""


_DENSE, _SPARSE = _Density(8, 1.2, 0.6), _Density(2, 1.6, 0.75)


def ladder(lengths: Sequence[float], tolerance: float) -> np.ndarray:
    """The fewest lengths that leave each of these within a factor of `tolerance` of one."""
    groups: list[list[float]] = []
    for length in sorted(lengths):
        if not groups or length > groups[-1][0] * tolerance**2:
            groups.append([])
        groups[-1].append(length)
    return np.array([math.sqrt(group[0] * group[-1]) for group in groups])


class Pool:
    def __init__(self, scorer: Scorer, durations: np.ndarray, seconds: float | None) -> None:
        """`durations` (classes,) is NaN for the background. `seconds` fixes the windows' length."""
        self.scorer, density = scorer, _SPARSE if scorer.costly else _DENSE
        self._background = np.isnan(durations)
        longest = seconds or scorer.seconds
        shortest = seconds or min(max(longest / _MOST_RATIO, _SHORTEST), longest)
        suited = durations.clip(shortest, longest)
        self.lengths = ladder(suited[~self._background].tolist(), density.tolerance)
        self.lag = float(density.wait * self.lengths.max())
        """Footage up to a time is enough for the moments this many seconds before it."""
        self._strides = self.lengths / density.overlap
        misfit = np.nan_to_num(np.log(self.lengths[:, None] / suited))
        self._suits = np.exp(-0.5 * (misfit / _SUITS) ** 2) + 1e-9
        """(lengths, classes)."""
        self._next = np.zeros(len(self.lengths), int)
        self._middles, self._kinds = np.empty(0), np.empty(0, int)
        self._powers = np.empty((0, len(durations)))

    def advance(self, footage: Footage, origin: float, until: float, end: bool, skip: bool) -> None:
        """Score the windows that end by `until`, or at the `end` those whose middles do.

        Windows lie on a grid from `origin`. With `skip`, only the newest of each length is scored.
        """
        middles, kinds = list[float](), list[int]()
        for kind, (length, stride) in enumerate(zip(self.lengths, self._strides, strict=True)):
            last = until - origin - (0 if end else length / 2)
            stop = max(math.floor(last / stride + 0.5 + TIE), self._next[kind], int(end))
            numbers = np.arange(max(self._next[kind], stop - 1 if skip else 0), stop)
            own, self._next[kind] = origin + (numbers + 0.5) * stride, stop
            near = own[:, None] + stride * np.array([-0.5, 0, 0.5])
            middles += own[footage.present(near).any(axis=1)].tolist()
            kinds += [kind] * (len(middles) - len(kinds))
        if not middles:
            return
        halves = self.lengths[kinds] / 2
        edges = np.column_stack([middles - halves, middles + halves]).clip(origin, until)
        scores = self.scorer.score(footage, [(start, stop) for start, stop in edges.tolist()])
        kept = self._middles > min(middles) - 4 * self.lag
        self._middles = np.r_[self._middles[kept], middles]
        self._kinds = np.r_[self._kinds[kept], kinds]
        self._powers = np.r_[self._powers[kept], scores**_SHARPNESS]

    def at(self, times: np.ndarray) -> np.ndarray:
        """Probabilities (times, classes). Where no window is near, the nearest speaks."""
        if not len(self._middles):
            return np.full((len(times), self._powers.shape[1]), 1 / self._powers.shape[1])
        distances = np.abs(times[:, None] - self._middles) / (self.lengths[self._kinds] / 2)
        weights = (1 - distances).clip(min=0) + 1e-6 / (1 + distances) ** 8
        suits = self._suits[self._kinds]
        scores = (weights @ (suits * self._powers) / (weights @ suits)) ** (1 / _SHARPNESS)
        scores[:, self._background] = (1 - scores[:, ~self._background].sum(1, keepdims=True)).clip(
            0
        )
        return scores / scores.sum(axis=1, keepdims=True)
