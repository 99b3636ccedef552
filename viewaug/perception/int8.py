"""Linear layers in 8-bit integers, which x86 processors multiply two to nine times as fast.

Each token has its own scale, so no result depends on the batch. As in SmoothQuant (Xiao et al.,
2023), the few channels that are always large hand part of their range to the weights. As in QuaRot
(Ashkboos et al., 2024), a rotation of both evens out the rest.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from viewaug.kernels.transformer import rescale, to_bytes

_ZERO, _MOST = 128, 127
_VNNI = any(torch.cpu.get_capabilities().get(name) for name in ("avx512_vnni", "avx_vnni"))
_MOST_WEIGHT = _MOST if _VNNI else 80
"""Without VNNI, two products are summed in 16 bits, which weights of the full range overflow."""


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, sample: Tensor) -> None:
        """`sample` (tokens, channels) holds typical inputs."""
        super().__init__()
        weight, mean = linear.weight.detach(), sample.float().mean(0)
        spread = (sample - mean).square().mean(0).sqrt()
        spread = spread.clamp_min(spread.median() + 1e-6)
        share = (
            spread / weight[:: max(1, len(weight) // 128)].square().mean(0).sqrt().clamp_min(1e-6)
        ).sqrt()
        self.gain, self.offset = 1 / share, -mean / share
        self.bias = weight @ mean + (0 if linear.bias is None else linear.bias.detach())
        whole, steps = to_bytes(weight, share, torch.zeros_like(share), 0, _MOST_WEIGHT)
        packed = torch.ops.onednn.qlinear_prepack(whole.view(torch.int8), None)
        self.weights = packed, steps, torch.zeros(len(whole), dtype=torch.long)

    def forward(self, inputs: Tensor) -> Tensor:
        whole, steps = to_bytes(inputs.flatten(0, -2), self.gain, self.offset, _ZERO, _MOST)
        products = torch.ops.onednn.qlinear_pointwise(
            whole, 1.0, _ZERO, *self.weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return rescale(products, steps, self.bias).view(*inputs.shape[:-1], -1)


class _Calibrating(nn.Module):
    """Stands in for a linear layer until its first inputs come, and then puts one in its place."""

    def __init__(self, linear: nn.Linear, put: Callable[[nn.Module], None], fewest: int) -> None:
        super().__init__()
        self.linear, self.put, self.fewest = linear, put, fewest

    def forward(self, inputs: Tensor) -> Tensor:
        tokens = inputs.flatten(0, -2)
        layer = Int8Linear(self.linear, tokens) if len(tokens) >= self.fewest else self.linear
        self.put(layer)
        return layer(inputs)


def quantise(model: nn.Module, run: Callable[[], object], fewest_tokens: int) -> None:
    """Replace the linear layers to which `run` gives at least this many tokens."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear):
            put = partial(model.set_submodule, name)
            put(_Calibrating(layer, put, fewest_tokens))
    with torch.no_grad():
        run()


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
