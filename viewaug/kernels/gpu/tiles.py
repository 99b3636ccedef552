"""What X3D's Triton kernels share.

A program takes a *run* of tiles within one clip. A tile is `ROWS` positions by `LANES` channels.
Sums over positions are stored by each program and added afterwards, so they repeat bit for bit.
Channel counts are compiled in, since X3D's 54 and 108 allow wide loads only when they are known.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels import activation

RELU, SWISH = tl.constexpr(activation.RELU), tl.constexpr(activation.SWISH)
PROGRAMS = 1024
"""About enough to fill a large GPU. More would only lengthen the partial sums."""
SIZES = ("run", "positions", "clips", "count", "frames", "height", "width")
kernel = triton.jit(do_not_specialize=SIZES)
"""Compiled once for every batch and picture."""


def runs_of(positions: int, rows: int, others: int) -> tuple[int, int]:
    """The runs that cover a clip, and the tiles in each, where `others` such clips are launched."""
    tiles = triton.cdiv(positions, rows)
    run = min(tiles, triton.cdiv(tiles * others, PROGRAMS))
    return triton.cdiv(tiles, run), run


def lanes_of(channels: int, most: int = 1024) -> int:
    """A matrix product needs at least 16."""
    return max(16, min(most, triton.next_power_of_2(channels)))


def launch(function: Any, grid: tuple[int, ...], *arguments: Any, **options: Any) -> None:
    """The first argument is a tensor (B, ...). Tensors that the kernel writes must be dense."""
    if arguments[0][0].numel() >= 2**31:
        raise ValueError(f"A clip of {tuple(arguments[0].shape[1:])} is too large to index.")
    dense = [each.contiguous() if isinstance(each, Tensor) else each for each in arguments]
    with torch.cuda.device_of(arguments[0]):
        function[grid](*dense, **options)


def pair_parts(x: Tensor, runs: int, channels: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """(B, runs, 2, C): room for each run's share of the moments, or of an affine's gradient."""
    return x.new_empty(len(x), runs, 2, channels, dtype=dtype)


def summed(parts: Tensor | None, like: Tensor) -> Tensor:
    """The total of `pair_parts`, or the empty gradient of an affine that was not given."""
    return like.new_empty(0) if parts is None else parts.sum(1)


@triton.jit
def load_pair(
    pairs: tl.tensor, clip: tl.tensor, channel: tl.tensor, CHANNELS: tl.constexpr
) -> tl.tuple:
    """Both rows of a clip's affine, or of its moments' gradient. None changes nothing."""
    if pairs is None:
        first, second = 1.0, 0.0
    else:
        at = pairs + clip * 2 * CHANNELS + channel
        first = tl.load(at, channel < CHANNELS, 0.0).to(tl.float32)
        second = tl.load(at + CHANNELS, channel < CHANNELS, 0.0).to(tl.float32)
    return first, second


@triton.jit
def store_sums(
    parts: tl.tensor,
    first: tl.tensor,
    second: tl.tensor,
    channel: tl.tensor,
    CHANNELS: tl.constexpr,
) -> None:
    """Sum two tiles over their rows, into this program's place in `pair_parts`."""
    at = parts + part_number() * 2 * CHANNELS + channel
    tl.store(at, tl.sum(first, 0)[None, :], channel < CHANNELS)
    tl.store(at + CHANNELS, tl.sum(second, 0)[None, :], channel < CHANNELS)


@triton.jit
def place() -> tl.tuple:
    """This program's block of channels, run and clip. Neighbours share a run, and so the cache."""
    return tl.program_id(0), tl.program_id(1), tl.program_id(2).to(tl.int64)


@triton.jit
def part_number() -> tl.tensor:
    _, run, clip = place()
    return clip * tl.num_programs(1) + run


@triton.jit
def load(pointers: tl.tensor, mask: tl.tensor) -> tl.tensor:
    return tl.load(pointers, mask, 0.0).to(tl.float32)


@triton.jit
def activated(z: tl.tensor, ACTIVATION: tl.constexpr) -> tl.tensor:
    if ACTIVATION == RELU:
        z = tl.maximum(z, 0.0, tl.PropagateNan.ALL)
    elif ACTIVATION == SWISH:
        z = z * tl.sigmoid(z)
    return z


@triton.jit
def through_activation(grad: tl.tensor, z: tl.tensor, ACTIVATION: tl.constexpr) -> tl.tensor:
    """The gradient of `z`, from that of `activated(z)`."""
    if ACTIVATION == RELU:
        grad = tl.where(z > 0, grad, 0.0)
    elif ACTIVATION == SWISH:
        gate = tl.sigmoid(z)
        grad = grad * gate * (1 + z * (1 - gate))
    return grad


@triton.jit
def whole_gradient(
    grad: tl.tensor, y: tl.tensor, mask: tl.tensor, of_sum: tl.tensor, of_squares: tl.tensor
) -> tl.tensor:
    """The gradient of a convolution's output `y`, with what reaches it through its moments."""
    return tl.where(mask, load(grad, mask) + of_sum + 2 * of_squares * load(y, mask), 0.0)


@triton.jit
def product(left: tl.tensor, right: tl.tensor, total: tl.tensor = None) -> tl.tensor:
    """Of two matrices in the clips' type, summed in float32."""
    return tl.dot(left, right, total, input_precision="tf32x3")
