"""Convolutions that pass 8-bit integers from one to the next, on x86 processors."""

from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

_ONEDNN = torch.ops.onednn
_ZERO = 128
_HEADROOM = 1.5
"""A layer's range, over the largest value that it met when it was calibrated."""


class Quantised(NamedTuple):
    """Maps whose values are `(whole - zero) * step`, where `whole` is uint8."""

    whole: Tensor
    step: float
    zero: int

    @classmethod
    def of(cls, maps: Tensor, step: float) -> Self:
        whole = (maps / step).add_(_ZERO + 0.5).clamp_(0, 255).to(torch.uint8)
        return cls(whole.contiguous(), step, _ZERO)

    @property
    def values(self) -> Tensor:
        return self.whole.float().sub_(self.zero).mul_(self.step)


class Int8Conv(nn.Module):
    """A convolution, a sum and a ReLU in one pass. The first maps that it gets fix its range.

    One of a single pixel runs as a linear layer, whose packed weights suit every size of picture.
    """

    def __init__(self, weight: Tensor, bias: Tensor, stride: int, relu: bool) -> None:
        super().__init__()
        # Without VNNI, two products are summed in 16 bits. Only pixels often fill their bytes.
        largest = 64 if weight.shape[1] == 3 else 100
        steps = weight.abs().amax((1, 2, 3)).clamp_min(1e-12) / largest
        whole = (weight / steps.view(-1, 1, 1, 1)).round_().to(torch.int8)
        self.pointwise, self.stride = weight.shape[-1] == 1, stride
        self.layout = [stride] * 2, [weight.shape[-1] // 2] * 2, [1, 1], 1
        if self.pointwise:
            packed = _ONEDNN.qlinear_prepack(whole.flatten(1), None)
        else:
            packed = _ONEDNN.qconv_prepack(whole, steps, 1.0, 0, *self.layout, None)
        self.weights = packed, steps, torch.zeros(len(weight), dtype=torch.long)
        self.bias, self.step = bias, 0.0
        self.last, self.zero = ("relu", 0) if relu else ("none", _ZERO)

    def forward(self, maps: Quantised, shortcut: Quantised | None = None) -> Quantised:
        """Maps are (B,H,W,C). The result overwrites the `shortcut`."""
        if self.pointwise:
            maps = maps._replace(whole=maps.whole[:, :: self.stride, :: self.stride].contiguous())
        if not self.step:
            exact = self._apply_to(maps, 1.0, 0, torch.float32, "none")
            exact += shortcut.values if shortcut else 0
            largest = exact.abs().max() if self.zero else exact.max()
            self.step = _HEADROOM * max(largest.item(), 1e-6) / (255 - self.zero)
        wanted = self.step, self.zero, None
        if shortcut:
            added = shortcut.step, shortcut.zero, "sum", 1.0, self.last, list[float](), ""
            inputs = *maps, *self.weights, shortcut.whole, self.bias
            whole = _ONEDNN.qlinear_pointwise.binary(*inputs, *wanted, *added)
        else:
            whole = self._apply_to(maps, *wanted, self.last)
        return Quantised(whole, self.step, self.zero)

    def _apply_to(self, maps: Quantised, *wanted: object) -> Tensor:
        if self.pointwise:
            return _ONEDNN.qlinear_pointwise(*maps, *self.weights, self.bias, *wanted, [], "")
        inputs = maps.whole.movedim(3, 1), maps.step, maps.zero, *self.weights, self.bias
        return _ONEDNN.qconv2d_pointwise(*inputs, *self.layout, *wanted, [], "").movedim(1, 3)
