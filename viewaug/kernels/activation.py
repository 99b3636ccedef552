"""What the operators share: BatchNorm is split in two, and each half rides on a convolution.

A convolution returns, with its output, the *moments* (B,2,C) in float64: each clip's sum and sum
of squares per channel. `batch_norm` turns them into an *affine* (B,2,C): a scale and a shift per
clip and channel. The next operator applies it, and the activation, as it reads its input, so the
normalised and the activated tensors are never stored. Clips are (B,T,H,W,C) throughout.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

IDENTITY, RELU, SWISH = range(3)


def activate_reference(
    x: Tensor, affine: Tensor | None, skip: Tensor | None, activation: int
) -> Tensor:
    """`activation(x * scale + shift + skip)`; without an `affine`, `x` itself."""
    if affine is None:
        return x
    scale, shift = affine[:, :, None, None, None].unbind(1)
    y = x * scale + shift if skip is None else x * scale + shift + skip
    if activation != IDENTITY:
        y = F.relu(y) if activation == RELU else F.silu(y)
    return y.to(x.dtype)


def moments_reference(y: Tensor) -> Tensor:
    """(B,T,H,W,C) -> (B,2,C), in float64."""
    rows = y.double().flatten(1, 3)
    return torch.stack([rows.sum(1), rows.square().sum(1)], 1)
