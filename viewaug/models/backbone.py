"""The backbones that a run can name."""

from dataclasses import dataclass
from typing import Any

from torch import nn

from viewaug.errors import require, require_between, require_count
from viewaug.models.x3d import SIZES, x3d


@dataclass(frozen=True)
class X3DBackbone:
    name: str
    weights: str | None = None
    """A published name, a file, or None to start from random weights."""
    dropout: float = 0.5
    fast: bool = True
    """False uses plain PyTorch operators."""
    lr_scale: float = 1.0
    """The network's share of the learning rate, unless it starts from random weights."""

    def __post_init__(self) -> None:
        names = [f"x3d_{size}" for size in SIZES]
        wanted = f"one of {', '.join(names)} (for an image network, add model=timm)"
        require(self.name in names, "model.name", wanted, self.name)
        require_between("model.lr_scale", self.lr_scale, 1e-6, 100)
        require_between("model.dropout", self.dropout, 0, 1)

    def build(self, classes: int, clip_size: tuple[int, int], load: bool = True) -> nn.Module:
        """Without `load`, `weights` are left unread, for a caller that has later ones."""
        size, weights = self.name.removeprefix("x3d_"), self.weights if load else None
        network: Any = x3d(size, classes, weights or False, dropout=self.dropout, fast=self.fast)
        for block in network.blocks:
            block.lr_scale = self.lr_scale if self.weights else 1.0
        return network


@dataclass(frozen=True)
class TimmBackbone:
    """An image network on each frame, and a temporal head."""

    name: str
    weights: str | None = None
    """`pretrained`, a file, a run, or None to start from random weights."""
    last_block: int = 4
    """Later blocks are left out. 0 is the stem."""
    freeze: int | None = None
    """The last block that keeps its starting weights."""
    lr_scale: float = 1.0
    """The image network's share of the learning rate, unless it starts from random weights."""
    min_size: int = 1
    """A frame whose longer side is shorter is enlarged to this."""
    dropout: float = 0.5

    def __post_init__(self) -> None:
        from viewaug.models.timm_network import timm_name  # timm is slow to import.

        object.__setattr__(self, "name", timm_name(str(self.name)))
        kinds = "pretrained, a file, a run or null"
        require(isinstance(self.weights, str | None), "model.weights", kinds, self.weights)
        require_count("model.last_block", self.last_block, least=0)
        if self.freeze is not None:
            require_count("model.freeze", self.freeze, least=0)
        require_between("model.lr_scale", self.lr_scale, 1e-6, 100)
        require_between("model.min_size", self.min_size, 1, 2048)
        require_between("model.dropout", self.dropout, 0, 1)

    @property
    def frozen_blocks(self) -> range:
        """Random weights are not worth keeping, so with them there are none."""
        return range(self.freeze + 1 if self.weights and self.freeze is not None else 0)

    def build(self, classes: int, clip_size: tuple[int, int], load: bool = True) -> nn.Module:
        """As for X3D. A transformer is made for one `clip_size`, and resizes others to it."""
        from viewaug.models.timm_network import timm_network

        return timm_network(self, classes, clip_size, self.weights if load else None)


Backbone = X3DBackbone | TimmBackbone
