"""The 1x1x1 convolution in Triton. A program keeps its slice of the weights for its whole run."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels.activation import IDENTITY
from viewaug.kernels.gpu import tiles
from viewaug.kernels.gpu.tiles import activated, load, load_pair, place, product

FORWARD = {"slice": 16384, "tile": 4096, "warps": 4, "stages": 2}
BACKWARD = {"slice": 8192, "tile": 4096, "warps": 4, "stages": 2}
"""The most values in a program's slice of the weights, and in a tile."""


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int
) -> tuple[Tensor, Tensor]:
    """See `pointwise_reference`."""
    outputs, inputs = weight.shape[:2]
    grid, sizes, options = _plan(x, weight, inputs, outputs, FORWARD)
    y = x.new_empty(*x.shape[:-1], outputs)
    moments = tiles.pair_parts(x, grid[1], outputs, torch.float64)
    activation = IDENTITY if affine is None else activation
    tiles.launch(_forward, grid, x, affine, weight, y, moments, *sizes, activation, **options)
    return y, moments.sum(1)


def backward(
    grad: Tensor,
    grad_moments: Tensor,
    y: Tensor,
    x: Tensor,
    affine: Tensor | None,
    weight: Tensor,
    activation: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `x`, `affine` and `weight`, in one pass."""
    outputs, inputs = weight.shape[:2]
    grid, sizes, options = _plan(x, weight, outputs, inputs, BACKWARD)
    grad_x, of_weight = x.new_empty(x.shape), weight.new_empty(len(x) * grid[1], *weight.shape)
    of_affine = None if affine is None else tiles.pair_parts(x, grid[1], inputs)
    activation = IDENTITY if affine is None else activation
    tensors = x, affine, weight, y, grad, grad_moments, grad_x, of_affine, of_weight
    tiles.launch(_backward, grid, *tensors, *sizes, activation, **options)
    return grad_x, tiles.summed(of_affine, x), of_weight.sum(0)


def _plan(
    x: Tensor, weight: Tensor, whole: int, split: int, limits: dict[str, int]
) -> tuple[tuple[int, int, int], tuple[int, ...], dict[str, int]]:
    """A program reads `whole` channels, and writes its block of the `split` ones."""
    if weight.shape[1:].numel() != x.shape[-1]:
        raise ValueError(f"Weights {tuple(weight.shape)} do not fit {x.shape[-1]} channels.")
    depth = tiles.lanes_of(whole)
    lanes = tiles.lanes_of(split, min(64, limits["slice"] // depth))
    rows, blocks = max(16, limits["tile"] // max(depth, lanes)), triton.cdiv(split, lanes)
    positions = x.shape[1:4].numel()
    runs, run = tiles.runs_of(positions, rows, blocks * len(x))
    options = {"num_warps": limits["warps"], "num_stages": limits["stages"]}
    return (blocks, runs, len(x)), (run, positions, *weight.shape[:2], rows, lanes, depth), options


@tiles.kernel
def _forward(
    x: tl.tensor,
    affine: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    moments: tl.tensor,
    run: int,
    positions: int,
    OUTPUTS: tl.constexpr,
    INPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
    DEPTH: tl.constexpr,
    ACTIVATION: tl.constexpr,
) -> None:
    block, number, clip = place()
    dtype = x.dtype.element_ty
    source, target = tl.arange(0, DEPTH)[None, :], block * LANES + tl.arange(0, LANES)[None, :]
    down = tl.arange(0, DEPTH)[:, None]
    mixer = load(weight + target * INPUTS + down, (down < INPUTS) & (target < OUTPUTS)).to(dtype)
    scale, shift = load_pair(affine, clip, source, INPUTS)
    x, y = x + clip * positions * INPUTS, y + clip * positions * OUTPUTS
    sums, squares = tl.zeros((ROWS, LANES), tl.float32), tl.zeros((ROWS, LANES), tl.float32)
    for tile in range(number * run, (number + 1) * run):
        row = tile * ROWS + tl.arange(0, ROWS)[:, None]
        values = tl.load(x + row * INPUTS + source, (row < positions) & (source < INPUTS), 0.0)
        if affine is not None:
            values = activated(values.to(tl.float32) * scale + shift, ACTIVATION).to(dtype)
        mixed = product(values, mixer).to(dtype)
        tl.store(y + row * OUTPUTS + target, mixed, (row < positions) & (target < OUTPUTS))
        stored = tl.where(row < positions, mixed.to(tl.float32), 0.0)
        sums += stored
        squares += stored * stored
    tiles.store_sums(moments, sums, squares, target, OUTPUTS)


@tiles.kernel
def _backward(
    x: tl.tensor,
    affine: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    grad: tl.tensor,
    grad_moments: tl.tensor,
    grad_x: tl.tensor,
    grad_affine: tl.tensor,
    grad_weight: tl.tensor,
    run: int,
    positions: int,
    OUTPUTS: tl.constexpr,
    INPUTS: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
    DEPTH: tl.constexpr,
    ACTIVATION: tl.constexpr,
) -> None:
    block, number, clip = place()
    dtype = x.dtype.element_ty
    source, target = block * LANES + tl.arange(0, LANES)[None, :], tl.arange(0, DEPTH)[None, :]
    down = tl.arange(0, DEPTH)[:, None]
    entry, exists = down * INPUTS + source, (down < OUTPUTS) & (source < INPUTS)
    mixer = load(weight + entry, exists).to(dtype)
    scale, shift = load_pair(affine, clip, source, INPUTS)
    of_sum, of_squares = load_pair(grad_moments, clip, target, OUTPUTS)
    x, grad_x = x + clip * positions * INPUTS, grad_x + clip * positions * INPUTS
    y, grad = y + clip * positions * OUTPUTS, grad + clip * positions * OUTPUTS
    of_scale, of_shift = tl.zeros((ROWS, LANES), tl.float32), tl.zeros((ROWS, LANES), tl.float32)
    of_mixer = tl.zeros((DEPTH, LANES), tl.float32)
    for tile in range(number * run, (number + 1) * run):
        row = tile * ROWS + tl.arange(0, ROWS)[:, None]
        out, written = row * OUTPUTS + target, (row < positions) & (target < OUTPUTS)
        of_y = tiles.whole_gradient(grad + out, y + out, written, of_sum, of_squares).to(dtype)
        at, inside = row * INPUTS + source, (row < positions) & (source < INPUTS)
        values = tl.load(x + at, inside, 0.0)
        of_x = product(of_y, mixer)
        if affine is not None:
            raw = values.to(tl.float32)
            z = raw * scale + shift
            values = activated(z, ACTIVATION).to(dtype)
            of_z = tiles.through_activation(of_x, z, ACTIVATION)
            of_scale += of_z * raw
            of_shift += of_z
            of_x = of_z * scale
        tl.store(grad_x + at, of_x, inside)
        of_mixer = product(tl.trans(of_y), values, of_mixer)
    tl.store(grad_weight + tiles.part_number() * OUTPUTS * INPUTS + entry, of_mixer, exists)
    if affine is not None:
        tiles.store_sums(grad_affine, of_scale, of_shift, source, INPUTS)
