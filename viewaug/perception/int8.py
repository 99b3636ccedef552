"""Linear layers in 8-bit integers, which x86 processors multiply two to five times as fast.

Each token has its own scale, so no result depends on the batch. As in SmoothQuant (Xiao et al.,
2023), the few channels that are always large hand part of their range to the weights.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

_ONEDNN = torch.ops.onednn
_HEADROOM = 1.5
"""A convolution's range, over the largest value that it met when it was calibrated."""
_ZERO = 128
_LARGEST_WEIGHT = 100
"""Without VNNI, two products are summed in 16 bits. This makes an overflow rare."""


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, sample: Tensor) -> None:
        """`sample` (tokens, channels) holds typical inputs."""
        super().__init__()
        weight, mean = linear.weight.detach(), sample.mean(0)
        spread = (sample - mean).square().square().mean(0).pow(0.25)
        spread = spread.clamp_min(spread.median() + 1e-6)
        share = (spread / weight.norm(dim=0).clamp_min(1e-6)).sqrt()
        self.gain, self.offset = 1 / share, -mean / share
        self.bias = weight @ mean + (0 if linear.bias is None else linear.bias.detach())
        weight = weight * share
        self.steps = weight.abs().amax(1).clamp_min(1e-12) / _LARGEST_WEIGHT
        whole = weight.div_(self.steps[:, None]).round_().to(torch.int8)
        self.packed = torch.ops.onednn.qlinear_prepack(whole, None)
        self.zeros = torch.zeros(len(whole), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = torch.addcmul(self.offset, inputs.flatten(0, -2), self.gain)
        step = torch.maximum(rows.amax(1, True), -rows.amin(1, True)).clamp_min(1e-12) / 127
        whole = torch.addcmul(torch.tensor(_ZERO + 0.5), rows, 1 / step, out=rows).to(torch.uint8)
        weights = self.packed, self.steps, self.zeros
        products = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, _ZERO, *weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        outputs = torch.addcmul(self.bias, products, step, out=products)
        return outputs.view(*inputs.shape[:-1], -1)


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
        steps = weight.abs().amax((1, 2, 3)).clamp_min(1e-12) / _LARGEST_WEIGHT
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
            added = shortcut.step, shortcut.zero, "sum", 1.0, self.last, [], ""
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


def quantise(model: nn.Module, run: Callable[[], object], fewest_tokens: int) -> None:
    """Replace the linear layers to which `run` gives at least this many tokens."""

    def replace(name: str) -> Callable[[nn.Linear, tuple[Tensor]], None]:
        def hook(linear: nn.Linear, inputs: tuple[Tensor]) -> None:
            if len(tokens := inputs[0].flatten(0, -2)) >= fewest_tokens:
                made[name] = Int8Linear(linear, tokens)

        return hook

    made: dict[str, Int8Linear] = {}
    linear = {name: each for name, each in model.named_modules() if isinstance(each, nn.Linear)}
    hooks = [each.register_forward_pre_hook(replace(name)) for name, each in linear.items()]
    with torch.no_grad():
        run()
    for hook in hooks:
        hook.remove()
    for name, layer in made.items():
        model.set_submodule(name, layer)


def noise(frames: int, side: int) -> Tensor:
    """Normalised pictures (frames, 3, side, side) with blobs of every size, always the same.

    Which channels are large depends on the weights and hardly on the picture, so this will do.
    """
    random = torch.Generator().manual_seed(0)
    pictures = torch.zeros(frames, 3, side, side)
    for cells, strength in ((3, 0.7), (8, 0.6), (28, 0.4), (112, 0.2)):
        grey, tint = (torch.randn(frames, n, cells, cells, generator=random) for n in (1, 3))
        pictures += strength * interpolate(grey + tint / 2, size=side, mode="bilinear")
    return pictures
