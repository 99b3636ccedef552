"""An affine, a residual sum and an activation, in Triton."""

import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels.gpu import tiles
from viewaug.kernels.gpu.tiles import activated, load, load_pair, place, through_activation

TILE = 2048
"""Values."""


def forward(x: Tensor, affine: Tensor, skip: Tensor | None, activation: int) -> Tensor:
    """See `activate_reference`."""
    y = x.new_empty(x.shape)
    grid, sizes = _plan(x)
    tiles.launch(_forward, grid, x, affine, skip, y, *sizes, activation)
    return y


def backward(
    grad: Tensor, x: Tensor, affine: Tensor, skip: Tensor | None, activation: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `x`, `affine` and `skip`."""
    grid, sizes = _plan(x)
    grad_x, grad_skip = x.new_empty(x.shape), x.new_empty(0 if skip is None else x.shape)
    parts = tiles.pair_parts(x, grid[1], x.shape[-1])
    results = grad_x, parts, None if skip is None else grad_skip
    tiles.launch(_backward, grid, x, affine, skip, grad, *results, *sizes, activation)
    return grad_x, parts.sum(1), grad_skip


def _plan(x: Tensor) -> tuple[tuple[int, int, int], tuple[int, ...]]:
    positions, channels = x.shape[1:4].numel(), x.shape[-1]
    lanes = tiles.lanes_of(channels, 64)
    blocks = triton.cdiv(channels, lanes)
    runs, run = tiles.runs_of(positions, TILE // lanes, blocks * len(x))
    return (blocks, runs, len(x)), (run, positions, channels, TILE // lanes, lanes)


@tiles.kernel
def _forward(
    x: tl.tensor,
    affine: tl.tensor,
    skip: tl.tensor,
    y: tl.tensor,
    run: int,
    positions: int,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
    ACTIVATION: tl.constexpr,
) -> None:
    block, number, clip = place()
    channel = block * LANES + tl.arange(0, LANES)[None, :]
    scale, shift = load_pair(affine, clip, channel, CHANNELS)
    for tile in range(number * run, (number + 1) * run):
        row = tile * ROWS + tl.arange(0, ROWS)[:, None]
        at = (clip * positions + row) * CHANNELS + channel
        inside = (row < positions) & (channel < CHANNELS)
        z = load(x + at, inside) * scale + shift
        if skip is not None:
            z += load(skip + at, inside)
        tl.store(y + at, activated(z, ACTIVATION), inside)


@tiles.kernel
def _backward(
    x: tl.tensor,
    affine: tl.tensor,
    skip: tl.tensor,
    grad: tl.tensor,
    grad_x: tl.tensor,
    parts: tl.tensor,
    grad_skip: tl.tensor,
    run: int,
    positions: int,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
    ACTIVATION: tl.constexpr,
) -> None:
    block, number, clip = place()
    channel = block * LANES + tl.arange(0, LANES)[None, :]
    scale, shift = load_pair(affine, clip, channel, CHANNELS)
    of_scale, of_shift = tl.zeros((ROWS, LANES), tl.float32), tl.zeros((ROWS, LANES), tl.float32)
    for tile in range(number * run, (number + 1) * run):
        row = tile * ROWS + tl.arange(0, ROWS)[:, None]
        at = (clip * positions + row) * CHANNELS + channel
        inside = (row < positions) & (channel < CHANNELS)
        raw = load(x + at, inside)
        z = raw * scale + shift
        if skip is not None:
            z += load(skip + at, inside)
        of_z = through_activation(load(grad + at, inside), z, ACTIVATION)
        tl.store(grad_x + at, of_z * scale, inside)
        if skip is not None:
            tl.store(grad_skip + at, of_z, inside)
        of_scale += of_z * raw
        of_shift += of_z
    tiles.store_sums(parts, of_scale, of_shift, channel, CHANNELS)
