"""DETR's backbone: a ResNet of bottlenecks, in floating point or in 8-bit integers throughout."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d, pad

from viewaug.perception.int8 import noise
from viewaug.perception.int8_conv import Int8Conv, Quantised

_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_PIXEL_STEP = 2.65 / 127
_CONTRAST = 0.5
"""At which `noise` drives the first layers about as hard as a photograph does."""


def normalised(pictures: Tensor) -> Tensor:
    """Uint8 RGB (B,H,W,3) to (B,3,H,W), as for ImageNet."""
    deviation = torch.tensor(_DEVIATION, device=pictures.device)
    offset = -torch.tensor(_MEAN, device=pictures.device) / deviation
    return torch.addcmul(offset, pictures, 1 / (255 * deviation)).permute(0, 3, 1, 2)


class FoldedConv(nn.Module):
    """A convolution with the frozen BatchNorm after it, and perhaps a sum and a ReLU."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        conv: str,
        norm: str,
        stride: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        gain = weights[f"{norm}.weight"] * (weights[f"{norm}.running_var"] + 1e-5).rsqrt()
        self.weight = nn.Buffer(weights[f"{conv}.weight"] * gain.view(-1, 1, 1, 1))
        self.bias = nn.Buffer(weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * gain)
        self.stride, self.relu = stride, relu

    def forward(self, maps: Tensor, shortcut: Tensor | None = None) -> Tensor:
        maps = conv2d(maps, self.weight, self.bias, self.stride, self.weight.shape[-1] // 2)
        maps = maps if shortcut is None else maps.add_(shortcut)
        return maps.relu_() if self.relu else maps


class Bottleneck(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str, stride: int) -> None:
        super().__init__()
        self.conv1, self.conv2, self.conv3 = (
            FoldedConv(weights, f"{name}.conv{n}", f"{name}.bn{n}", stride if n == 2 else 1)
            for n in (1, 2, 3)
        )
        self.shortcut: nn.Module = nn.Identity()
        if f"{name}.downsample.0.weight" in weights:
            conv, norm = f"{name}.downsample.0", f"{name}.downsample.1"
            self.shortcut = FoldedConv(weights, conv, norm, stride, relu=False)

    def forward(self, maps: Any) -> Any:
        return self.conv3(self.conv2(self.conv1(maps)), self.shortcut(maps))


class ResNet(nn.Module):
    """From `weights` with torchvision's names. It raises KeyError if one is absent."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.stem = FoldedConv(weights, "conv1", "bn1", 2)
        found = (re.fullmatch(r"layer(\d)\.(\d+)\.conv1\.weight", key) for key in weights)
        self.blocks = nn.Sequential()
        for stage, block in sorted((int(each[1]), int(each[2])) for each in found if each):
            stride = 2 if stage > 1 and block == 0 else 1
            self.blocks.append(Bottleneck(weights, f"layer{stage}.{block}", stride))

    def forward(self, pixels: Tensor) -> Tensor:
        """Normalised (B,3,H,W) to (B,C,H/32,W/32)."""
        return self.blocks(max_pool2d(self.stem(pixels), 3, 2, 1))


class Int8ResNet(nn.Module):
    """It takes over the layers of a `ResNet`, and passes integers from each to the next."""

    def __init__(self, network: ResNet) -> None:
        super().__init__()
        for name, conv in list(network.named_modules()):
            if isinstance(conv, FoldedConv):
                network.set_submodule(
                    name, Int8Conv(conv.weight, conv.bias, conv.stride, conv.relu)
                )
        self.stem, self.blocks = network.stem, network.blocks
        self(_CONTRAST * noise(2, 224))  # Which sets the range of each layer.

    def forward(self, pixels: Tensor) -> Tensor:
        maps = self.stem(Quantised.of(pixels.movedim(1, 3), _PIXEL_STEP))
        maps = self.blocks(maps._replace(whole=_pooled(maps.whole)))
        return maps.values.movedim(3, 1)


def _pooled(whole: Tensor) -> Tensor:
    """`max_pool2d(whole, 3, 2, 1)` for bytes (B,H,W,C), which it refuses."""
    rows = pad(whole, (0, 0, 1, 1, 1, 1))
    rows = rows[:, :-2:2].maximum(rows[:, 1:-1:2]).maximum(rows[:, 2::2])
    return rows[:, :, :-2:2].maximum(rows[:, :, 1:-1:2]).maximum(rows[:, :, 2::2])
