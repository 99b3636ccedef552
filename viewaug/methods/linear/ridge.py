"""Fitting the head in closed form, with its few choices made on held-out training clips.

It is a ridge regression on the classes, in which every class weighs the same. The regression
learns only what the classes' names leave unexplained, so a class with few clips leans on its name.
Such a class is also boosted: its few clips lie near few new ones, so it would seldom be named.
"""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import product

import numpy as np
import torch
from scipy.linalg import inv, solve
from scipy.special import log_softmax, softmax

from viewaug.data.protocol.folds import folds as folds_of
from viewaug.data.split import Split
from viewaug.methods.linear.head import EMBEDDING, Descriptor, Head

FOLDS = 10
PENALTIES = (4.0, 1.5, 0.5, 0.15)
TRUSTS = (0.0, 0.04, 0.08, 0.14)
"""The deviation of the names' scores, where a class's target is 1."""
SCALES = np.geomspace(1, 40, 24)
"""From the regression's outputs to logits."""
INDEPENDENT = 0.3
"""What a window is worth as evidence, since those of one person or recording are alike."""
FEWS = (0.0, 4.0, 8.0)
"""A class with this many windows has its output doubled."""
MOST_HELD_OUT = 1200
"""Windows on which the choices are made, since that costs the cube of their number."""


@dataclass(frozen=True)
class Choice:
    mix: dict[str, float]
    penalty: float
    trust: float
    few: float
    scale: float


def labels_and_folds(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """For each training clip, the number of its class and of the fold that holds it out."""
    folds = np.zeros(len(split.train), int)
    for number, held in enumerate(folds_of(split.train, FOLDS)):
        folds[held] = number
    return np.array([split.classes.index(clip.label) for clip in split.train]), folds


@torch.no_grad()
def fit_head(
    descriptor: Descriptor,
    labels: np.ndarray,
    folds: np.ndarray,
    mixes: Sequence[dict[str, float]],
    names: np.ndarray | None = None,
) -> tuple[Head, Choice]:
    """The head for N windows, and what was chosen for it.

    Args:
        labels: (N,) the number of each window's class. Every class has some.
        folds: (N,) the fold that holds each window out.
        mixes: Ways to share the kernel among the descriptor's groups.
        names: (classes, D) from `name_embeddings`.
    """
    classes = labels.max() + 1
    embedding = descriptor.get(EMBEDDING, torch.empty(len(labels), 0)).numpy()
    blocks = {name: block.shape[1] for name, block in descriptor.items() if name != EMBEDDING}
    head = Head({name: n for name, n in blocks.items() if n}, embedding.shape[1], classes)
    head.mean.copy_(head.joined(descriptor).mean(0))
    spreads = (descriptor[name].std(0, correction=0) for name in head.blocks)
    head.spread.copy_(torch.cat([spread + 0.1 * spread.mean() + 1e-6 for spread in spreads]))
    features = dict(zip(head.blocks, (f.numpy() for f in head.features(descriptor)), strict=True))

    directions, offsets = _prior(names, embedding, labels)
    prior = embedding @ directions + offsets
    some = _thinned(labels)
    sample = {name: block[some] for name, block in features.items()}
    choice = _choose(sample, labels[some], folds[some], prior[some], mixes)

    gains = np.repeat(np.sqrt(_shares(list(features), choice.mix)), list(head.blocks.values()))
    gains = np.append(gains, 1).astype(np.float32)
    design = np.hstack([*features.values(), np.ones((len(labels), 1), np.float32)])
    design *= gains
    weights = _ridge(design, _targets(labels) - choice.trust * prior, labels, choice.penalty)
    weights[-1] += 1 / classes
    weights *= choice.scale * gains[:, None] * _boosts(labels, choice.few)
    head.weight.copy_(torch.from_numpy(weights[:-1]))
    head.names.copy_(torch.from_numpy(choice.scale * choice.trust * directions))
    head.bias.copy_(torch.from_numpy(weights[-1] + choice.scale * choice.trust * offsets))
    return head, choice


def _prior(
    names: np.ndarray | None, embedding: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases whose scores favour no class overall, and have a deviation of 1."""
    directions = np.zeros((labels.max() + 1, embedding.shape[1]))
    if names is not None:
        named = names.any(axis=1)
        directions[named] = names[named] - names[named].mean(axis=0)
    scores = embedding @ directions.T
    means = np.average(scores, axis=0, weights=_balance(labels))
    deviation = (scores - means).std() + 1e-6
    return directions.T / deviation, -means / deviation


def _choose(
    features: dict[str, np.ndarray],
    labels: np.ndarray,
    folds: np.ndarray,
    prior: np.ndarray,
    mixes: Sequence[dict[str, float]],
) -> Choice:
    """The mean of the choices, by how well each predicts held-out clips. The best alone is noisy.

    Without folds it is a middling one.
    """
    if len(set(folds)) < 2:
        return Choice(mixes[len(mixes) // 2], PENALTIES[2], 0.0, FEWS[1], float(np.median(SCALES)))
    losses, choices = zip(*_trials(features, labels, folds, prior, mixes), strict=True)
    belief = softmax(-INDEPENDENT * len(labels) * np.array(losses))
    tried, penalties, trusts, fews, scales = zip(*map(astuple, choices), strict=True)
    mix = {group: float(belief @ [each[group] for each in tried]) for group in mixes[0]}
    penalty, scale = np.exp(np.log([penalties, scales]) @ belief).tolist()
    return Choice(mix, penalty, float(belief @ trusts), float(belief @ fews), scale)


def _trials(
    features: dict[str, np.ndarray],
    labels: np.ndarray,
    folds: np.ndarray,
    prior: np.ndarray,
    mixes: Sequence[dict[str, float]],
) -> Iterator[tuple[float, Choice]]:
    kernels = [(block @ block.T).astype(float) for block in features.values()]
    targets, balance = _targets(labels), _balance(labels)
    # A class that lies in one fold is unknown when that is held out, and would only add noise.
    spread_out = np.array([len(set(folds[labels == k])) > 1 for k in range(labels.max() + 1)])
    counted = (spread_out[labels] if spread_out.any() else 1) / np.bincount(labels)[labels]
    doubt = 1 / (len(labels) + 2)  # As Platt's: few clips, all right, are no ground for certainty.
    truth = (targets * (1 - doubt) + 1 / targets.shape[1]) * counted[:, None] / counted.sum()
    for mix, penalty in product(mixes, PENALTIES):
        kernel = sum(map(np.multiply, _shares(list(features), mix), kernels)) + 1
        inverse = inv(kernel + np.diag(penalty / balance))
        # What a fit without a fold gets wrong on it follows from the one fit with every fold.
        missed = inverse @ np.hstack([targets, prior])
        for held in (np.flatnonzero(folds == fold) for fold in set(folds)):
            missed[held] = np.linalg.solve(inverse[np.ix_(held, held)], missed[held])
        of_targets, of_prior = np.hsplit(missed, 2)
        for trust, few in product(TRUSTS if prior.any() else (0.0,), FEWS):
            learnt = targets - of_targets + trust * (of_prior - prior) + 1 / targets.shape[1]
            outputs = learnt * _boosts(labels, few) + trust * prior
            losses = [-(truth * log_softmax(scale * outputs, axis=1)).sum() for scale in SCALES]
            yield min(losses), Choice(mix, penalty, trust, few, float(SCALES[np.argmin(losses)]))


def _ridge(
    design: np.ndarray, targets: np.ndarray, labels: np.ndarray, penalty: float
) -> np.ndarray:
    """Weights (F, classes), by way of the windows or the features, whichever are fewer."""
    root = np.sqrt(_balance(labels), dtype=np.float32)[:, None]
    design, targets = np.multiply(design, root, out=design), (targets * root).astype(np.float32)
    by_windows = len(design) <= design.shape[1]
    gram = design @ design.T if by_windows else design.T @ design
    gram[np.diag_indices_from(gram)] += penalty
    solved = solve(
        gram.astype(float), targets if by_windows else design.T @ targets, assume_a="pos"
    )
    return design.T @ solved.astype(np.float32) if by_windows else solved


def _shares(blocks: Sequence[str], mix: dict[str, float]) -> list[float]:
    """A group's share, divided evenly among its blocks."""
    groups = [block.partition(".")[0] for block in blocks]
    return [mix[group] / groups.count(group) for group in groups]


def _targets(labels: np.ndarray) -> np.ndarray:
    classes = labels.max() + 1
    return np.eye(classes)[labels] - 1 / classes


def _balance(labels: np.ndarray) -> np.ndarray:
    """Weights (N,) with a mean of 1, under which the classes weigh the same."""
    weights = 1 / np.bincount(labels)[labels]
    return weights / weights.mean()


def _boosts(labels: np.ndarray, few: float) -> np.ndarray:
    """Factors (classes,) with a mean of 1. Classes of one size, or of large sizes, get 1."""
    boosts = 1 + few / np.bincount(labels)
    return boosts / boosts.mean()


def _thinned(labels: np.ndarray) -> np.ndarray:
    """At most `MOST_HELD_OUT` windows, taken from the classes in turn. Every class has some."""
    order = np.random.default_rng(0).permutation(len(labels))
    turn = np.empty(len(labels), int)
    for label in range(labels.max() + 1):
        members = order[labels[order] == label]
        turn[members] = np.arange(len(members))
    return np.sort(np.argsort(turn, kind="stable")[: max(MOST_HELD_OUT, labels.max() + 1)])
