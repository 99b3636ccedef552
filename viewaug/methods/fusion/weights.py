"""How much each stream counts, learned from its held-out predictions."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

FLOOR = 1e-3
"""Added to every probability, so that no stream has a veto."""
CALIBRATION = 1.0
EQUALITY = 4.0
RESTRAINT = 4.0
"""The precisions of three priors: that each stream is calibrated, that they count alike, and
that none favours the classes with many clips."""
FEW = 6
"""Classes weigh the same in the fit, but one with this many clips weighs only half."""


class Weighing(NamedTuple):
    weights: dict[str, float]
    """Of the streams that are kept."""
    offsets: list[float]
    """For each class. They undo the networks' liking for the classes with many clips."""


def fuse(
    scores: Mapping[str, np.ndarray],
    weights: Mapping[str, float],
    offsets: Sequence[float] = (0.0,),
) -> np.ndarray:
    """Each stream's probabilities (..., classes) -> the weighted product of them, normalised."""
    evidence = [weight * np.log(scores[name] + FLOOR) for name, weight in weights.items()]
    return softmax(np.sum(evidence, axis=0) + offsets, axis=-1)


def fit_weights(
    scores: Mapping[str, np.ndarray], labels: np.ndarray, counts: np.ndarray, least_share: float
) -> Weighing:
    """From held-out scores (clips, classes), and the number of each class's training clips."""
    if not len(labels):
        return Weighing(dict.fromkeys(scores, 1 / len(scores)), [0.0] * len(counts))
    evidence = {name: np.log(own + FLOOR) for name, own in scores.items()}
    rarity = np.log(counts).mean() - np.log(counts)
    balance = 1 / (counts[labels] + FEW)
    truth = np.eye(len(counts))[labels] * (balance / balance.mean())[:, None]
    while True:
        stacked = np.stack(list(evidence.values()), axis=-1)
        weights, lift = _weights(stacked, rarity, truth)
        spread = weights * stacked.std(axis=1).mean(axis=0)
        if len(evidence) == 1 or spread.min() >= least_share * max(spread.sum(), 1e-6):
            kept = dict(zip(evidence, weights.tolist(), strict=True))
            return Weighing(kept, (lift * rarity).tolist())
        del evidence[list(evidence)[spread.argmin()]]


def _weights(
    evidence: np.ndarray, rarity: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, float]:
    """Evidence (clips, classes, streams) -> weights (streams,), and the weight of `rarity`."""
    sharpness = np.concatenate(
        [
            _most_likely(evidence[..., [i]], truth, lambda w: CALIBRATION * np.log(w[0]) ** 2)
            for i in range(evidence.shape[2])
        ]
    )

    def prior(every: np.ndarray) -> float:
        weights, lift = every[:-1], every[-1]
        unequal = ((weights / weights.mean() - 1) ** 2).sum()
        return CALIBRATION * np.log(weights.sum()) ** 2 + EQUALITY * unequal + RESTRAINT * lift**2

    columns = np.dstack([evidence * sharpness, np.broadcast_to(rarity, truth.shape)])
    every = _most_likely(columns, truth, prior)
    return sharpness * every[:-1], every[-1]


def _most_likely(
    evidence: np.ndarray, truth: np.ndarray, prior: Callable[[np.ndarray], float]
) -> np.ndarray:
    from scipy.optimize import minimize

    def loss(weights: np.ndarray) -> float:
        return prior(weights) / 2 - (truth * log_softmax(evidence @ weights, axis=1)).sum()

    count = evidence.shape[2]
    return minimize(loss, np.full(count, 1 / count), bounds=[(1e-4, None)] * count).x
