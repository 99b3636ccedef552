"""X3D in five sizes, with pytorchvideo's parameter names."""

from pathlib import Path
from typing import Any

from torch import nn

from viewaug.errors import UserError
from viewaug.kernels.gpu import switch as gpu
from viewaug.models.x3d_layers import X3D, Pool, Size, Stage, Stem, Unit
from viewaug.models.x3d_switch import TRITON, Fusable, Replayable, set_layout
from viewaug.models.x3d_weights import load_weights

# XS, S and M are one network: they differ in their clips and in their Kinetics weights.
SIZES = {
    "tiny": Size(width=1.0, depth=1.0, head=512),
    "xs": Size(),
    "s": Size(),
    "m": Size(),
    "l": Size(depth=5.0),
}


class _Stem(Fusable, Stem):
    fused = "run_stem"


class _Unit(Fusable, Unit):
    fused = "run_unit"


class _Stage(Replayable, Stage):
    pass


class _Pool(Fusable, Pool):
    fused = "run_pool"


def x3d(
    size: str,
    num_classes: int,
    pretrained: bool | str | Path = False,
    *,
    dropout: float = 0.5,
    fast: bool = True,
) -> nn.Module:
    """Build an X3D that maps clips (B,3,T,H,W) of any size to logits (B,num_classes).

    `pretrained` is True for this size's published weights, a name such as "x3d_s", or a file.
    They are from Kinetics-400, except that "tiny" learned generated motion on the input of
    `recipe=robust`. `fast=False` gives plain PyTorch operators, with the same state dict.
    The network's `blocks` are the stem, four stages and the head.
    """
    if size not in SIZES:
        raise UserError(f"There is no X3D of size {size!r}. Choose one of: {', '.join(SIZES)}.")
    if num_classes < 1:
        raise UserError(f"An X3D needs at least one class, not {num_classes}.")
    network: Any = X3D(SIZES[size], num_classes, dropout)
    stem, *stages, head = network.blocks
    units = [unit for stage in stages for unit in stage.res_blocks]
    if fast:
        _Stem.adopt(stem)
        _Pool.adopt(head.pool)
        for unit in units:
            _Unit.adopt(unit)
        for stage in stages:
            _Stage.adopt(stage)
        set_layout(network, TRITON if gpu.WANTED else "planar")
    if pretrained:
        load_weights(network, f"x3d_{size}" if pretrained is True else pretrained)
    return network
