"""What one stream of a model offers, so that it can be taught on clips without labels."""

import torch
from torch import Tensor

_PENALTY = 0.5
"""Of a linear student's change, as a share of its features' variance."""


class Student:
    """It changes its model in place, and keeps its own answers up to date.

    This one only has its say in the labels. Its subclasses learn from them too.
    """

    restraint = 1.0
    """Of balancing. With less, uneven footage harms it. A lesson heeds its students' greatest."""

    def __init__(self, logits: Tensor, features: Tensor) -> None:
        self.logits = logits
        """(N, classes) on the CPU, for the N clips."""
        self.features = features
        """(N, F), by which clips are alike."""

    def settle_in(self) -> bool:
        """Make any change that needs no teacher, and return whether one was made."""
        return False

    def learn(self, labels: Tensor, trust: float, steps: int) -> None:
        """Move toward probabilities (N, classes), as far as a `trust` from 0 to 1 allows."""

    def shift(self, bias: Tensor) -> None:
        """Add (classes,) to all its logits."""


class LinearStudent(Student):
    """Its logits include `gain * (features @ weight + bias)`, and it changes those two tensors.

    A ridge regression learns what separates its logits from the labels. So its answers change
    only along the directions in which the clips differ, and their mean and spread stay.
    """

    def __init__(
        self, logits: Tensor, features: Tensor, weight: Tensor, bias: Tensor, gain: float = 1.0
    ) -> None:
        super().__init__(logits, features)
        self._weight, self._bias, self._gain = weight.data, bias.data, gain

    def learn(self, labels: Tensor, trust: float, steps: int) -> None:
        spread = self.logits.std(1).mean() / labels.std(1).mean().clamp(min=1e-6)
        missed = spread * labels - self.logits
        missed = trust * (missed - missed.mean(0)).double()
        mean = self.features.mean(0)
        centred = self.features - mean
        gram = (centred @ centred.T).double()
        gram.diagonal().add_(_PENALTY * gram.diagonal().mean() + 1e-6)
        change = centred.T @ torch.linalg.solve(gram, missed - missed.mean(1, keepdim=True)).float()
        self._weight += change / self._gain
        self.logits = self.logits + self.features @ change
        self.shift(-mean @ change)

    def shift(self, bias: Tensor) -> None:
        self._bias += bias / self._gain
        self.logits = self.logits + bias
