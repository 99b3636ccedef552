"""A method's predictions for training clips that it has not learned from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viewaug.data.clip import Clip
from viewaug.data.protocol.folds import folds
from viewaug.data.split import Split
from viewaug.methods.contract import Method, Scoring

ENOUGH = 1000
"""Held-out clips. No further fold is trained once there are this many."""


@dataclass(frozen=True)
class Fold:
    split: Split
    """It has training clips alone."""
    held: list[Clip]


def held_out_folds(split: Split, count: int) -> list[Fold]:
    """A clip is held out only from a model that knows its class and another. There may be none."""
    made: list[Fold] = []
    for indices in map(set, folds(split.train, count)):
        rest = Split([c for i, c in enumerate(split.train) if i not in indices], [], [], [])
        held = [split.train[i] for i in sorted(indices) if split.train[i].label in rest.classes]
        if held and len(rest.classes) > 1 and sum(len(fold.held) for fold in made) < ENOUGH:
            made.append(Fold(rest, held))
    return made


def held_out_scores(
    fit: Callable[[Split, int], Method], folds: list[Fold], classes: list[str], scoring: Scoring
) -> np.ndarray:
    """Probabilities (held clips, classes), fold after fold. `fit` is given each fold's number."""
    parts = [np.zeros((len(fold.held), len(classes))) for fold in folds]
    for number, (fold, scores) in enumerate(zip(folds, parts, strict=True), 1):
        model = fit(fold.split, number)
        scores[:, list(map(classes.index, model.classes))] = model.score_clips(fold.held, scoring)
    return np.concatenate([np.empty((0, len(classes))), *parts])
