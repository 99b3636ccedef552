"""The parts of a transformer, under the names that CLIP's checkpoints give them.

Importing transformers takes longer than most commands' work, so the default models are run by
these. The tests hold each of them to transformers' own.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, silu

from viewaug.kernels.transformer import attend


def quick_gelu(inputs: Tensor) -> Tensor:
    """It overwrites its `inputs`."""
    return silu(inputs.mul_(1.702), inplace=not inputs.requires_grad).div_(1.702)


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": Tensor.relu_,
    "gelu": torch.ops.aten.gelu_,
    "quick_gelu": quick_gelu,
}


class Patches(nn.Conv2d):
    """Pictures (B,3,H,W) to a token (B,N,C) for each patch. As one product, it is faster."""

    def __init__(self, side: int, width: int, bias: bool = True) -> None:
        super().__init__(3, width, side, side, bias=bias)

    def forward(self, pixels: Tensor) -> Tensor:
        side = self.stride[0]
        patches = pixels.unflatten(3, (-1, side)).unflatten(2, (-1, side)).permute(0, 2, 4, 1, 3, 5)
        return linear(patches.flatten(3).flatten(1, 2), self.weight.flatten(1), self.bias)


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.k_proj, self.v_proj, self.q_proj, self.out_proj = (
            nn.Linear(width, width) for _ in range(4)
        )

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """(B,N,C), (B,M,C) and (B,M,C), to (B,N,C)."""
        projected = self.q_proj(queries), self.k_proj(keys), self.v_proj(values)
        return self.out_proj(attend(*projected, self.heads))

    def among(self, tokens: Tensor) -> Tensor:
        return self(tokens, tokens, tokens)


class Mlp(nn.Module):
    def __init__(self, width: int, hidden: int, activation: str) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(width, hidden), nn.Linear(hidden, width)
        self.activation = ACTIVATIONS[activation]

    def forward(self, tokens: Tensor) -> Tensor:
        return self.fc2(self.activation(self.fc1(tokens)))


class VitLayer(nn.Module):
    """A vision transformer's layer, on tokens (B,N,C)."""

    def __init__(self, width: int, heads: int, hidden: int, activation: str, eps: float) -> None:
        super().__init__()
        self.self_attn = Attention(width, heads)
        self.layer_norm1 = nn.LayerNorm(width, eps)
        self.mlp = Mlp(width, hidden, activation)
        self.layer_norm2 = nn.LayerNorm(width, eps)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.self_attn.among(self.layer_norm1(tokens))
        return tokens + self.mlp(self.layer_norm2(tokens))
