"""The depthwise convolution in Triton.

A program holds a tile of the picture and walks through time. Each value that it loads serves every
frame under the filter, so a 3x3x3 filter takes 9 loads and not 27.
"""

# Triton grows tuples in unrolled loops, and cannot read their annotations.
# mypy: disable-error-code="assignment"

import torch
import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels.activation import IDENTITY
from viewaug.kernels.gpu import tiles
from viewaug.kernels.gpu.tiles import activated, load, load_pair, place
from viewaug.kernels.shapes import require_depthwise

FORWARD = {"tile": 512, "warps": 4, "lanes": 64}
BACKWARD = {"tile": 256, "warps": 4, "lanes": 64}
"""Few values to a thread, whose registers must also hold every tap's weight and gradient."""


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int, stride: int
) -> tuple[Tensor, Tensor]:
    """See `depthwise_reference`."""
    grid, sizes = _plan(x, affine, weight, activation, stride, FORWARD)
    y = x.new_empty(x[:, :, ::stride, ::stride].shape)
    moments = tiles.pair_parts(x, grid[1], len(weight), torch.float64)
    tiles.launch(_forward, grid, x, affine, weight, y, moments, *sizes, num_warps=FORWARD["warps"])
    return y, moments.sum(1)


def backward(
    grad: Tensor,
    grad_moments: Tensor,
    y: Tensor,
    x: Tensor,
    affine: Tensor | None,
    weight: Tensor,
    activation: int,
    stride: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `x`, `affine` and `weight`, in one pass."""
    grid, sizes = _plan(x, affine, weight, activation, stride, BACKWARD)
    grad_x, of_weight = x.new_empty(x.shape), weight.new_empty(len(x) * grid[1], *weight.shape)
    of_affine = None if affine is None else tiles.pair_parts(x, grid[1], len(weight))
    tensors = x, affine, weight, y, grad, grad_moments, grad_x, of_affine, of_weight
    tiles.launch(_backward, grid, *tensors, *sizes, num_warps=BACKWARD["warps"])
    return grad_x, tiles.summed(of_affine, x), of_weight.sum(0)


def _plan(
    x: Tensor,
    affine: Tensor | None,
    weight: Tensor,
    activation: int,
    stride: int,
    limits: dict[str, int],
) -> tuple[tuple[int, int, int], tuple[int, ...]]:
    """Tiles cover the output's picture."""
    clips, frames, height, width, channels = x.shape
    require_depthwise(weight.shape, channels, stride)
    lanes = tiles.lanes_of(channels, limits["lanes"])
    rows, blocks = limits["tile"] // lanes, triton.cdiv(channels, lanes)
    pixels = triton.cdiv(height, stride) * triton.cdiv(width, stride)
    runs, run = tiles.runs_of(pixels, rows, blocks * clips)
    filters = *weight.shape[2:], stride, IDENTITY if affine is None else activation
    return (blocks, runs, clips), (run, frames, height, width, channels, *filters, rows, lanes)


@triton.jit
def _zeros(COUNT: tl.constexpr, ROWS: tl.constexpr, LANES: tl.constexpr) -> tl.tuple:
    found = ()
    for _ in tl.static_range(COUNT):
        found += (tl.zeros((ROWS, LANES), tl.float32),)
    return found


@triton.jit
def _added(totals: tl.tuple, INDEX: tl.constexpr, more: tl.tensor, COUNT: tl.constexpr) -> tl.tuple:
    """`totals[INDEX] += more`, for a tuple of `COUNT` tiles."""
    found = ()
    for index in tl.static_range(COUNT):
        found += (totals[index] + more if index == INDEX else totals[index],)
    return found


@triton.jit
def _next_frame(pending: tl.tuple, DEPTH: tl.constexpr) -> tl.tuple:
    """Drop the finished frame's sum, and start one for a new frame."""
    found = ()
    for index in tl.static_range(1, DEPTH):
        found += (pending[index],)
    return found + (tl.zeros_like(pending[0]),)  # noqa: RUF005 (Triton cannot unpack.)


@triton.jit
def _taps(
    weight: tl.tensor, channel: tl.tensor, CHANNELS: tl.constexpr, TAPS: tl.constexpr
) -> tl.tuple:
    found = ()
    for tap in tl.static_range(TAPS):
        found += (load(weight + channel * TAPS + tap, channel < CHANNELS),)
    return found


@tiles.kernel
def _forward(
    x: tl.tensor,
    affine: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    moments: tl.tensor,
    run: int,
    frames: int,
    height: int,
    width: int,
    CHANNELS: tl.constexpr,
    DEPTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    ACTIVATION: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    block, number, clip = place()
    channel = block * LANES + tl.arange(0, LANES)[None, :]
    scale, shift = load_pair(affine, clip, channel, CHANNELS)
    taps = _taps(weight, channel, CHANNELS, DEPTH * TALL * WIDE)
    out_width = tl.cdiv(width, STRIDE)
    pixels = tl.cdiv(height, STRIDE) * out_width
    x, y = x + clip * frames * height * width * CHANNELS, y + clip * frames * pixels * CHANNELS
    sums, squares = _zeros(2, ROWS, LANES)
    for tile in range(number * run, (number + 1) * run):
        pixel = tile * ROWS + tl.arange(0, ROWS)[:, None]
        inside = (pixel < pixels) & (channel < CHANNELS)
        top, left = pixel // out_width * STRIDE - TALL // 2, pixel % out_width * STRIDE - WIDE // 2
        pending = _zeros(DEPTH, ROWS, LANES)  # The outputs from `DEPTH // 2` frames before, on.
        for frame in range(frames + DEPTH // 2):
            for down in tl.static_range(TALL):
                row = top + down
                line = x + (((frame * height + row) * width + left) * CHANNELS + channel)
                on_line = inside & (frame < frames) & (row >= 0) & (row < height)
                for across in tl.static_range(WIDE):
                    exists = on_line & (left + across >= 0) & (left + across < width)
                    value = load(line + across * CHANNELS, exists)
                    if affine is not None:
                        value = tl.where(exists, activated(value * scale + shift, ACTIVATION), 0.0)
                    for later in tl.static_range(DEPTH):
                        tap = taps[((DEPTH - 1 - later) * TALL + down) * WIDE + across]
                        pending = _added(pending, later, value * tap, DEPTH)
            done, result = frame - DEPTH // 2, pending[0].to(y.dtype.element_ty)
            tl.store(
                y + ((done * pixels + pixel) * CHANNELS + channel), result, inside & (done >= 0)
            )
            stored = tl.where(done >= 0, result.to(tl.float32), 0.0)
            sums += stored
            squares += stored * stored
            pending = _next_frame(pending, DEPTH)
    tiles.store_sums(moments, sums, squares, channel, CHANNELS)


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
    frames: int,
    height: int,
    width: int,
    CHANNELS: tl.constexpr,
    DEPTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    ACTIVATION: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """Each output pixel stands for `STRIDE` by `STRIDE` inputs, which meet different taps."""
    TAPS: tl.constexpr = DEPTH * TALL * WIDE
    block, number, clip = place()
    channel = block * LANES + tl.arange(0, LANES)[None, :]
    scale, shift = load_pair(affine, clip, channel, CHANNELS)
    of_sum, of_squares = load_pair(grad_moments, clip, channel, CHANNELS)
    taps = _taps(weight, channel, CHANNELS, TAPS)
    out_height, out_width = tl.cdiv(height, STRIDE), tl.cdiv(width, STRIDE)
    plane = height * width * CHANNELS
    x, grad_x = x + clip * frames * plane, grad_x + clip * frames * plane
    first = clip * frames * out_height * out_width * CHANNELS + channel
    y, grad = y + first, grad + first
    of_scale, of_shift = _zeros(2, ROWS, LANES)
    of_taps = _zeros(TAPS, ROWS, LANES)
    for tile in range(number * run, (number + 1) * run):
        pixel = tile * ROWS + tl.arange(0, ROWS)[:, None]
        out_row, out_column = pixel // out_width, pixel % out_width
        for below in tl.static_range(STRIDE):
            for beside in tl.static_range(STRIDE):
                row, column = out_row * STRIDE + below, out_column * STRIDE + beside
                at = (row * width + column) * CHANNELS + channel
                inside = (row < height) & (column < width) & (channel < CHANNELS)
                pending = _zeros(DEPTH, ROWS, LANES)  # As in `_forward`, but of the inputs.
                for frame in range(frames + DEPTH // 2):
                    done = frame - DEPTH // 2
                    values = _window(
                        x + at, inside, done, frames, plane, scale, shift, DEPTH, ACTIVATION
                    )
                    # Only every `STRIDE`th tap ever lies on these inputs.
                    for down in tl.static_range((below + TALL // 2) % STRIDE, TALL, STRIDE):
                        line = out_row + (below + TALL // 2 - down) // STRIDE
                        on_line = inside & (frame < frames) & (line >= 0) & (line < out_height)
                        for across in tl.static_range((beside + WIDE // 2) % STRIDE, WIDE, STRIDE):
                            spot = out_column + (beside + WIDE // 2 - across) // STRIDE
                            exists = on_line & (spot >= 0) & (spot < out_width)
                            out = ((frame * out_height + line) * out_width + spot) * CHANNELS
                            of_y = tiles.whole_gradient(
                                grad + out, y + out, exists, of_sum, of_squares
                            )
                            pending, of_taps = _spread(
                                of_y,
                                values,
                                taps,
                                pending,
                                of_taps,
                                down * WIDE + across,
                                DEPTH,
                                TAPS,
                            )
                    written = inside & (done >= 0)
                    raw = load(x + at + done * plane, written)
                    of_z = tiles.through_activation(pending[0], raw * scale + shift, ACTIVATION)
                    of_z = tl.where(written, of_z, 0.0)
                    tl.store(grad_x + at + done * plane, of_z * scale, written)
                    of_scale += of_z * raw
                    of_shift += of_z
                    pending = _next_frame(pending, DEPTH)
    part = grad_weight + (tiles.part_number() * CHANNELS + channel) * TAPS
    for tap in tl.static_range(TAPS):
        tl.store(part + tap, tl.sum(of_taps[tap], 0)[None, :], channel < CHANNELS)
    if affine is not None:
        tiles.store_sums(grad_affine, of_scale, of_shift, channel, CHANNELS)


@triton.jit
def _spread(
    of_y: tl.tensor,
    values: tl.tuple,
    taps: tl.tuple,
    of_values: tl.tuple,
    of_taps: tl.tuple,
    PLACE: tl.constexpr,
    DEPTH: tl.constexpr,
    TAPS: tl.constexpr,
) -> tl.tuple:
    """Add an output's gradient to those of the inputs and taps at one place in the filter."""
    for later in tl.static_range(DEPTH):
        of_values = _added(of_values, later, of_y * taps[later * TAPS // DEPTH + PLACE], DEPTH)
        of_taps = _added(of_taps, later * TAPS // DEPTH + PLACE, of_y * values[later], TAPS)
    return of_values, of_taps


@triton.jit
def _window(
    x: tl.tensor,
    inside: tl.tensor,
    first: tl.tensor,
    frames: int,
    plane: tl.tensor,
    scale: tl.tensor,
    shift: tl.tensor,
    DEPTH: tl.constexpr,
    ACTIVATION: tl.constexpr,
) -> tl.tuple:
    """A tile's activated inputs in `DEPTH` frames from `first`, which are zero outside the clip."""
    found = ()
    for later in tl.static_range(DEPTH):
        exists = inside & (first + later >= 0) & (first + later < frames)
        value = activated(load(x + (first + later) * plane, exists) * scale + shift, ACTIVATION)
        found += (tl.where(exists, value, 0.0),)
    return found
