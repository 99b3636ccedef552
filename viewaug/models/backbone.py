"""The backbones that a run can name."""

from dataclasses import dataclass

from torch import nn

from viewaug.errors import require, require_between
from viewaug.models.x3d import SIZES, x3d


@dataclass(frozen=True)
class Backbone:
    name: str
    weights: str | None = None
    """A published name, a file, or None to start from random weights."""
    dropout: float = 0.5
    fast: bool = True
    """False uses plain PyTorch operators."""

    def __post_init__(self) -> None:
        names = [f"x3d_{size}" for size in SIZES]
        require(self.name in names, "model", f"one of {', '.join(names)}", self.name)
        require_between("model.dropout", self.dropout, 0, 1)

    def build(self, classes: int) -> nn.Module:
        size = self.name.removeprefix("x3d_")
        return x3d(size, classes, self.weights or False, dropout=self.dropout, fast=self.fast)
