"""One lesson: the streams together label the clips, and each learns from those labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from viewaug.data.names import listed
from viewaug.errors import UserError
from viewaug.events.background import BACKGROUND, named
from viewaug.events.cascade import Combine
from viewaug.methods.teaching.pseudo_labels import (
    among_neighbours,
    balancing_bias,
    class_shares,
    trust_in,
)
from viewaug.methods.teaching.student import Student

_SCARCE = 0.3
"""A class with less than this part of an equal share is named as scarce."""


@dataclass(frozen=True)
class Lesson:
    shares: dict[str, float]
    """Of each activity in the footage, as the model guessed them."""
    trust: float
    """How much of what could be learned was kept, from 0 to 1."""
    new_light: bool
    """Whether a network took its early BatchNorm statistics from the footage."""

    @property
    def warning(self) -> str | None:
        if self.trust == 1:
            return None
        scarce = [name for name, share in self.shares.items() if share * len(self.shares) < _SCARCE]
        outcome = f"only {self.trust:.0%} of what could be learned is kept"
        if not self.trust:
            kept = "the new run has the old one's weights"
            outcome = "only the change of light is learned" if self.new_light else kept
        return (
            f"Warning: the footage seems to show some activities far more than others, so "
            f"{outcome}. Add footage of: {listed(scarce) or 'the rarer ones'}."
        )


def teach(
    students: Mapping[str, Student], combine: Combine, classes: list[str], steps: int
) -> Lesson:
    """Change the students' models in place. `combine` makes their probabilities the model's."""
    is_named = torch.tensor([name != BACKGROUND for name in classes])

    def together(logits: Mapping[str, Tensor]) -> Tensor:
        if not all(own.isfinite().all() for own in logits.values()):
            raise UserError("The model's scores on this footage are not finite: it has diverged.")
        scores = combine({name: own.double().softmax(1).numpy() for name, own in logits.items()})
        return torch.from_numpy(scores).clamp(min=1e-12).log().float()

    new_light = sum(student.settle_in() for student in students.values()) > 0
    guesses = together({name: student.logits for name, student in students.items()})
    active = is_named[guesses.argmax(1)]
    activities = guesses[active][:, is_named]
    shares = dict(zip(named(classes), class_shares(activities).tolist(), strict=True))
    if not (trust := trust_in(activities)):
        return Lesson(shares, trust, new_light)
    restraint = max(student.restraint for student in students.values())

    def bias_of(logits: Tensor) -> Tensor:
        """How common the background is says nothing of the camera, so it stays out of this."""
        bias = torch.zeros(len(classes))
        bias[is_named] = trust * balancing_bias(logits[active][:, is_named], restraint)
        return bias

    guesses = together({name: s.logits + bias_of(s.logits) for name, s in students.items()})
    shared = among_neighbours(guesses + bias_of(guesses), (s.features for s in students.values()))
    labels = (shared + bias_of(shared)).softmax(1)
    for student in students.values():
        student.learn(labels, trust, steps)
        student.shift(bias_of(student.logits))
    return Lesson(shares, trust, new_light)
