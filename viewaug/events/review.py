"""What held-out training clips say: which background is really an event, and the thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from viewaug.data.clip import Clip
from viewaug.events.background import BACKGROUND
from viewaug.events.profile import Profile

_TYPICAL = 0.25
"""A background window is suspect if it is surer of a class than this share of the class's clips."""
_MOST_SUSPECTS = 0.75
_FEWEST = 8
"""Held-out clips, below which the thresholds keep their defaults."""
_MISSED = 0.05
"""The share of rightly named clips whose scores lie below the level that sets `unknown`."""
_LEEWAY = 0.25
"""That level is lowered by this factor: scores fall on new cameras, and in ill-fitting windows."""
_SPARE, _MOST_MARGIN = 0.6, 2.0
"""The margin is this share of the evidence that a rightly named clip typically has."""
_TRIMMED_MARGIN = 1.0
"""The most without a background. Trimmed clips hide how long an activity may go on, and one that
goes on must only keep its lead over the other classes."""
_BIASES = 2.0 ** np.linspace(-3, 2, 21)
_PRIOR = 0.5
"""The errors that a factor of e in the background's weight must save."""


@dataclass
class Review:
    """A method calls it with held-out scores, and then trains without the clips that it returns."""

    classes: list[str]
    suspects: dict[Clip, tuple[str, float]] = field(default_factory=dict)
    """Windows of the background that look like a class: its name and probability."""
    _labels: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    _scores: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))

    def __call__(self, clips: Sequence[Clip], scores: np.ndarray) -> set[Clip]:
        """`scores` (clips, classes) come from models that did not learn from those clips."""
        labels = np.array([self.classes.index(clip.label) for clip in clips], int)
        suspect = self._suspects(labels, scores) if len(clips) else []
        self.suspects = {
            clips[n]: (self.classes[scores[n].argmax()], float(scores[n].max())) for n in suspect
        }
        self._labels, self._scores = np.delete(labels, suspect), np.delete(scores, suspect, 0)
        return set(self.suspects)

    def with_thresholds(self, profile: Profile) -> Profile:
        if len(self._labels) < _FEWEST:
            return profile
        named = np.array(self.classes) != BACKGROUND
        if not named.all():
            profile = replace(profile, background=profile.background * self._best_bias())
        right = self._scores[(self._scores.argmax(1) == self._labels) & named[self._labels]]
        if not len(right):
            return profile
        unknown = _LEEWAY * float(np.quantile(right.max(1), _MISSED))
        typical = float(np.median(profile.evidence(right, named).max(1)))
        most = _TRIMMED_MARGIN if named.all() else _MOST_MARGIN
        margin = float(np.clip(_SPARE * typical, 0, most))
        return replace(profile, unknown=unknown, margin=margin)

    def _suspects(self, labels: np.ndarray, scores: np.ndarray) -> list[int]:
        """After confident learning (Northcutt et al., 2021), surest first."""
        if BACKGROUND not in self.classes:
            return []
        background = self.classes.index(BACKGROUND)
        levels = np.full(len(self.classes), np.inf)
        for label in set(labels.tolist()) - {background}:
            levels[label] = max(np.quantile(scores[labels == label, label], _TYPICAL), 0.5)
        own = np.flatnonzero(labels == background)
        sure = own[scores[own].max(1) >= levels[scores[own].argmax(1)]]
        return sure[np.argsort(-scores[sure].max(1))][: int(_MOST_SUSPECTS * len(own))].tolist()

    def _best_bias(self) -> float:
        """The weight of the background that makes the fewest errors, each counted softly."""
        background = self.classes.index(BACKGROUND)
        named = self._scores.copy()
        named[:, background] = 0
        nothing = _BIASES[:, None] * self._scores[:, background] + 1e-9
        found = named.max(1) / (named.max(1) + nothing)
        # Found and rightly named, an event saves a miss. Anything else found is a false alarm.
        errors = np.where(named.argmax(1) == self._labels, 1 - found, found).sum(1)
        return float(_BIASES[(errors + _PRIOR * np.log(_BIASES) ** 2).argmin()])
