"""What a model's scores on unlabelled clips say: which classes occur, and which is where."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

FEW_CLASSES = 8
COVERAGE = (0.55, 0.8)
"""Nothing is learned below the first, and all that can be from the second."""
SOFTNESS = 0.6
"""The temperature of balancing, as a share of the logits' spread."""
LABEL_SOFTNESS = 0.4
NEIGHBOURS = 5
NEIGHBOURS_SAY = 0.6
SHARPNESS = 3
"""A clip's guess is softened, mixed with its neighbours', and raised to this power."""


def class_shares(logits: Tensor) -> Tensor:
    """Logits (N, classes) -> (classes,). A doubtful guess counts less: mistakes spread too."""
    best, guesses = logits.softmax(1).max(1)
    return normalize(guesses.bincount(best**2, logits.shape[1]).float(), p=1, dim=0)


def coverage(logits: Tensor) -> float:
    """0 if the clips seem to show one class only, and 1 if they show all equally often.

    With few classes, mistakes alone come near to even shares, so the scale is then steeper.
    """
    classes = logits.shape[1]
    effective_classes = torch.special.entr(class_shares(logits)).sum().exp().item()
    evenness = max(effective_classes - 1, 0) / max(1, classes - 1)
    return min(evenness, 1) ** max(1, FEW_CLASSES / classes)


def trust_in(logits: Tensor) -> float:
    """How much to learn from these clips, from 0 to 1.

    Learning takes the footage's mix of activities for the camera's doing, so on a few activities
    it would ruin the others.
    """
    return float(np.interp(coverage(logits), COVERAGE, (0, 1)))


def balancing_bias(logits: Tensor, restraint: float) -> Tensor:
    """Logits (N, classes) -> offsets (classes,) that make the classes more nearly as common.

    A new camera favours some classes, but so may the footage. Hence these are the scaling steps
    of unbalanced optimal transport, which only lean toward equal shares. With a `restraint` of 0
    all classes would be made equally common, even those that never occur.
    """
    temperature = SOFTNESS * _spread(logits)
    bias = logits.new_zeros(logits.shape[1])
    for _ in range(50):
        shares = (logits / temperature + bias).softmax(1).mean(0)
        bias = (bias - (shares.clamp(min=1e-12) * len(shares)).log()) / (1 + restraint)
    return temperature * (bias - bias.mean())


def among_neighbours(logits: Tensor, features: Iterable[Tensor]) -> Tensor:
    """Sharper logits (N, classes), on which clips agree that are alike in `features` (N, F)."""
    own = (logits / (LABEL_SOFTNESS * _spread(logits))).softmax(1)
    directions = torch.cat([normalize(each - each.mean(0)) for each in features], 1)
    likeness = (directions @ directions.T).fill_diagonal_(-torch.inf)
    # In little footage, a clip's neighbours would be of other classes.
    count = min(NEIGHBOURS, max(1, len(own) // (3 * own.shape[1])))
    links = torch.zeros_like(likeness).scatter_(1, likeness.topk(count).indices, 1)
    links = normalize(links + links.T, p=1)
    shared = own
    for _ in range(10):
        shared = torch.lerp(own, links @ shared, NEIGHBOURS_SAY)
    return SHARPNESS * shared.clamp(min=1e-12).log()


def draw_weights(labels: Tensor) -> Tensor:
    """Chances (N,) of drawing each clip, so that a common class does not crowd out the rest."""
    return labels @ (1 / (labels.mean(0) + 0.25 / labels.shape[1]))


def _spread(logits: Tensor) -> Tensor:
    """Models differ in how large their logits are."""
    return logits.std(1).mean().clamp(min=1e-6)
