"""X3D in plain PyTorch (Feichtenhofer, CVPR 2020).

Modules have pytorchvideo's names and order, so its weights load and a seed draws the same ones.
That package itself takes seconds to import.
"""

import math
from collections import OrderedDict
from dataclasses import dataclass

from torch import Tensor, nn

_STAGES = ((12, 1), (24, 2), (48, 5), (96, 3))
"""The channels and residual units of X2D, which X3D expands."""
_BOTTLENECK = 2.25
_SQUEEZE = 1 / 16


@dataclass(frozen=True)
class Size:
    """Multipliers of X2D's channels and residual units, and the width of the last hidden layer."""

    width: float = 2.0
    depth: float = 2.2
    head: int = 2048


class X3D(nn.Module):
    """Clips (B,3,T,H,W) -> logits (B,classes). `blocks` are the stem, four stages and the head."""

    def __init__(self, size: Size, classes: int, dropout: float) -> None:
        super().__init__()
        channels = _rounded(_STAGES[0][0] * size.width)
        self.blocks = nn.ModuleList([Stem(channels)])
        for width, depth in _STAGES:
            inputs, channels = channels, _rounded(width * size.width)
            self.blocks.append(Stage(inputs, channels, math.ceil(depth * size.depth)))
        self.blocks.append(Head(channels, size.head, classes, dropout))
        for module in self.modules():
            _initialise(module)

    def forward(self, x: Tensor) -> Tensor:
        for block in self.blocks:
            x = block(x)
        return x


class Stem(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = _in_order(  # The published weights have these two names the wrong way round.
            conv_t=_conv(3, channels, (1, 3, 3), stride=2),
            conv_xy=_conv(channels, channels, (5, 1, 1), groups=channels),
        )
        self.norm = nn.BatchNorm3d(channels)
        self.activation = nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.norm(self.conv(x)))


class Stage(nn.Module):
    """Its first unit halves the picture, and every other unit has squeeze-excitation."""

    def __init__(self, inputs: int, channels: int, units: int) -> None:
        super().__init__()
        self.res_blocks = nn.ModuleList([Unit(inputs, channels, stride=2, excited=True)])
        for number in range(1, units):
            self.res_blocks.append(Unit(channels, channels, stride=1, excited=number % 2 == 0))

    def forward(self, x: Tensor) -> Tensor:
        for unit in self.res_blocks:
            x = unit(x)
        return x


class Unit(nn.Module):
    """An inverted bottleneck, `branch2`, beside a shortcut."""

    def __init__(self, inputs: int, outputs: int, stride: int, excited: bool) -> None:
        super().__init__()
        inner = int(_BOTTLENECK * outputs)
        self.branch1_conv = _conv(inputs, outputs, stride=stride) if stride > 1 else None
        self.branch1_norm = nn.BatchNorm3d(outputs) if inputs != outputs else None
        self.branch2 = _in_order(
            conv_a=_conv(inputs, inner),
            norm_a=nn.BatchNorm3d(inner),
            act_a=nn.ReLU(),
            conv_b=_conv(inner, inner, (3, 3, 3), stride, groups=inner),
            norm_b=nn.Sequential(
                nn.BatchNorm3d(inner), SqueezeExcitation(inner) if excited else nn.Identity()
            ),
            act_b=nn.SiLU(),
            conv_c=_conv(inner, outputs),
            norm_c=nn.BatchNorm3d(outputs),
        )
        self.activation = nn.ReLU()
        nn.init.zeros_(self.branch2.get_parameter("norm_c.weight"))  # It starts as its shortcut.

    def forward(self, x: Tensor) -> Tensor:
        skip = x if self.branch1_conv is None else self.branch1_conv(x)
        skip = skip if self.branch1_norm is None else self.branch1_norm(skip)
        return self.activation(skip + self.branch2(x))


class SqueezeExcitation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = _rounded(channels * _SQUEEZE)
        squeeze, expand = nn.Conv3d(channels, hidden, 1), nn.Conv3d(hidden, channels, 1)
        self.block = nn.Sequential(squeeze, nn.ReLU(), expand, nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        return x * self.block(x.mean((2, 3, 4), keepdim=True))


class Pool(nn.Module):
    """Features (B,C,T,H,W) -> (B,hidden,1,1,1)."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        inner = int(_BOTTLENECK * channels)
        self.pre_conv = _conv(channels, inner)
        self.pre_norm = nn.BatchNorm3d(inner)
        self.pre_act = nn.ReLU()
        self.pool = nn.AdaptiveAvgPool3d(1)
        self.post_conv = _conv(inner, hidden)
        self.post_act = nn.ReLU()

    def forward(self, x: Tensor) -> Tensor:
        x = self.pre_act(self.pre_norm(self.pre_conv(x)))
        return self.post_act(self.post_conv(self.pool(x)))


class Head(nn.Module):
    def __init__(self, channels: int, hidden: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.pool = Pool(channels, hidden)
        self.dropout = nn.Dropout(dropout)
        self.proj = nn.Linear(hidden, classes)

    def forward(self, x: Tensor) -> Tensor:
        return self.proj(self.dropout(self.pool(x)).flatten(1))


def _conv(
    inputs: int,
    outputs: int,
    kernel: tuple[int, int, int] = (1, 1, 1),
    stride: int = 1,
    groups: int = 1,
) -> nn.Conv3d:
    padding = kernel[0] // 2, kernel[1] // 2, kernel[2] // 2
    return nn.Conv3d(inputs, outputs, kernel, (1, stride, stride), padding, 1, groups, bias=False)


def _in_order(**layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(OrderedDict(layers))


def _rounded(channels: float) -> int:
    """The nearest multiple of 8 that is not over a tenth smaller."""
    nearest = max(8, int(channels + 4) // 8 * 8)
    return nearest + 8 if nearest < 0.9 * channels else nearest


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv3d):
        nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")
    elif isinstance(module, nn.Linear):
        nn.init.normal_(module.weight, std=0.01)
    if isinstance(module, nn.Conv3d | nn.Linear) and module.bias is not None:
        nn.init.zeros_(module.bias)
