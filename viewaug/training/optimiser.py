"""AdamW or Muon on the paper's schedule: a linear warm-up, then exponential decay."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn

from viewaug.errors import require_between
from viewaug.training.muon import Muon


@dataclass(frozen=True)
class OptimSettings:
    lr: float
    """The rate at the end of the warm-up."""
    start_lr: float = 1e-6
    warmup_epochs: float = 3
    decay: float = 0.94
    """The rate is multiplied by this over each later epoch."""
    weight_decay: float = 0.05
    label_smoothing: float = 0.0
    muon: bool = False
    """Whether weight matrices take Muon's steps, and not AdamW's."""

    def __post_init__(self) -> None:
        require_between("optim.lr", self.lr, 1e-12, 10)
        require_between("optim.warmup_epochs", self.warmup_epochs, 0, 1e6)
        require_between("optim.weight_decay", self.weight_decay, 0, 1 / self.lr)
        for key in ("start_lr", "decay", "label_smoothing"):
            require_between(f"optim.{key}", getattr(self, key), 0, 1)

    def rate(self, epochs: float) -> float:
        """The learning rate after a fractional number of epochs.

        The run's length plays no part, so a run can be extended and equal a longer one.
        """
        if epochs < self.warmup_epochs:
            return self.start_lr + (self.lr - self.start_lr) * epochs / self.warmup_epochs
        return self.lr * self.decay ** (epochs - self.warmup_epochs)


def make_optimiser(network: nn.Module, settings: OptimSettings) -> torch.optim.Optimizer:
    """Biases and BatchNorm's scales are spared from weight decay and Muon. `set_rate` drives it."""
    blocks: list[Any] = [module for module in network.modules() if hasattr(module, "lr_scale")]
    scales = {parameter: block.lr_scale for block in blocks for parameter in block.parameters()}
    alike = defaultdict(list)
    for parameter in network.parameters():
        if parameter.requires_grad:
            alike[scales.get(parameter, 1.0), parameter.ndim <= 1].append(parameter)
    groups = [
        {
            "params": alike[scale, spared],
            "lr": settings.lr * scale,
            "lr_scale": scale,
            "weight_decay": 0.0 if spared else settings.weight_decay,
            "orthogonal": not spared,
        }
        for scale, spared in sorted(alike)
    ]
    return Muon(groups) if settings.muon else torch.optim.AdamW(groups, fused=True)


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    """Each group gets its share of `rate`. Those of an older checkpoint name none."""
    for group in optimiser.param_groups:
        group["lr"] = rate * group.get("lr_scale", 1.0)
