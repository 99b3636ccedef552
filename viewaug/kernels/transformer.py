"""What a frozen transformer does between its large products. Each has a kernel for the CPU."""

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from viewaug.kernels.trust import runs_on_cpu

MIXED = 16
"""The most channels that `to_bytes` mixes with one another."""


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    """(B,N,C), (B,M,C) and (B,M,C), to (B,N,C)."""
    learns = any(each.requires_grad for each in (queries, keys, values))
    if learns or not runs_on_cpu(queries, "transformer"):
        return attend_reference(queries, keys, values, heads)
    from viewaug.kernels.cpu import attention

    return attention.attend(queries, keys, values, heads)


def attend_reference(queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    by_head = (each.unflatten(2, (heads, -1)).transpose(1, 2) for each in (queries, keys, values))
    return scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)


def to_bytes(
    rows: Tensor, gain: Tensor, offset: Tensor, zero: int, most: int
) -> tuple[Tensor, Tensor]:
    """`rows * gain + offset` (N,C), turned by a Hadamard matrix, in whole steps (N,) from `zero`.

    The turn keeps every dot product, and shares a large value out among many channels. A row's
    largest value takes `most` steps.
    """
    if not runs_on_cpu(rows, "transformer"):
        return to_bytes_reference(rows, gain, offset, zero, most)
    from viewaug.kernels.cpu import rounding

    return rounding.to_bytes(rows, gain, offset, zero, most, MIXED)


def to_bytes_reference(
    rows: Tensor, gain: Tensor, offset: Tensor, zero: int, most: int
) -> tuple[Tensor, Tensor]:
    rows, parts = rows * gain + offset, 1
    while parts < MIXED and rows.shape[1] % (4 * parts) == 0:
        quarters = rows.unflatten(1, (parts, 4, -1))
        rows, parts = (quarters.sum(2, keepdim=True) / 2 - quarters).flatten(1), 4 * parts
    steps = rows.abs().amax(1).clamp_min(1e-12) / most
    return ((rows / steps[:, None]).round().long() + zero).byte(), steps


def rescale(products: Tensor, steps: Tensor, bias: Tensor) -> Tensor:
    """`products * steps[:, None] + bias`. It may overwrite the `products` (N,C)."""
    if not runs_on_cpu(products, "transformer"):
        return rescale_reference(products, steps, bias)
    from viewaug.kernels.cpu import rounding

    return rounding.rescale_(products, steps, bias)


def rescale_reference(products: Tensor, steps: Tensor, bias: Tensor) -> Tensor:
    return bias.addcmul(products, steps[:, None])
