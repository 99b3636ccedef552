"""The parts of a transformer, under the names that CLIP's checkpoints give them.

Importing transformers takes longer than most commands' work, so the default models are run by
these. The tests hold each of them to transformers' own.
"""

from collections.abc import Callable

from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention, silu


def quick_gelu(inputs: Tensor) -> Tensor:
    return silu(inputs * 1.702, inplace=not inputs.requires_grad).div_(1.702)


ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": Tensor.relu_,
    "gelu": gelu,
    "quick_gelu": quick_gelu,
}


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
        by_head = (each.unflatten(2, (self.heads, -1)).transpose(1, 2) for each in projected)
        return self.out_proj(scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2))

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
