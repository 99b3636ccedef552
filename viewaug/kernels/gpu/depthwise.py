"""Depthwise 3D convolution in Triton, on clips (B,T,H,W,C) of any float type, summed in float32.

A program holds a block of positions by a block of channels, so its reads are contiguous.
"""

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels.registry import differentiable
from viewaug.kernels.shapes import require_depthwise, same_padding

_BLOCK = {"ROWS": 64, "LANES": 32}
_RUN = 16
"""Blocks of positions that one program adds into a partial weight gradient."""


def convolve_reference(x: Tensor, weight: Tensor, stride: int) -> Tensor:
    """Convolve each channel of `x` (B,T,H,W,C) by itself, in the type of `x`."""
    options = same_padding(weight, stride)
    y = F.conv3d(x.movedim(-1, 1), weight.to(x.dtype), groups=len(weight), **options)
    return y.movedim(1, -1).contiguous()


def _forward(x: Tensor, weight: Tensor, stride: int) -> Tensor:
    clips, frames, height, width, channels = x.shape
    require_depthwise(weight.shape, channels, stride)
    y = x.new_empty(
        clips, frames, triton.cdiv(height, stride), triton.cdiv(width, stride), channels
    )
    return _correlate(x, weight, y, stride, transposed=False)


def _backward(
    grad: Tensor, x: Tensor, weight: Tensor, stride: int, wanted: list[bool]
) -> tuple[Tensor, Tensor]:
    grad_x, grad_weight = grad.new_empty(0), grad.new_empty(0)
    if wanted[0]:
        grad_x = _correlate(grad, weight, x.new_empty(x.shape), stride, transposed=True)
    if wanted[1]:
        positions, channels, taps = grad.shape[:4].numel(), len(weight), weight[0].numel()
        runs = triton.cdiv(positions, _BLOCK["ROWS"] * _RUN)
        # Partial sums and no atomics, so that the result repeats bit for bit.
        parts = x.new_empty(runs, taps, channels, dtype=torch.float32)
        with torch.cuda.device_of(x):
            weight_gradient_kernel[runs * taps, triton.cdiv(channels, _BLOCK["LANES"])](
                x.contiguous(),
                grad.contiguous(),
                parts,
                positions,
                *x.shape[1:],
                *grad.shape[2:4],
                *weight.shape[2:],
                stride,
                _RUN,
                **_BLOCK,
            )
        grad_weight = parts.sum(0).T.contiguous().view(weight.shape).to(weight.dtype)
    return grad_x, grad_weight


def _correlate(
    source: Tensor, weight: Tensor, out: Tensor, stride: int, transposed: bool
) -> Tensor:
    positions = out.shape[:4].numel()
    grid = triton.cdiv(positions, _BLOCK["ROWS"]), triton.cdiv(len(weight), _BLOCK["LANES"])
    filters = weight.flatten(1).T.contiguous()
    with torch.cuda.device_of(source):
        correlate_kernel[grid](
            source.contiguous(),
            filters,
            out,
            positions,
            *source.shape[1:],
            *out.shape[2:4],
            *weight.shape[2:],
            stride,
            transposed,
            **_BLOCK,
        )
    return out


@triton.jit
def _under_tap(
    position: tl.tensor,
    tap: int,
    frames: int,
    height: int,
    width: int,
    out_height: int,
    out_width: int,
    DEPTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    TRANSPOSED: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor]:
    """The source position that a tap joins to each result position, and whether there is one."""
    plane = position // (out_height * out_width)
    row, column = position // out_width % out_height, position % out_width
    later = tap // (TALL * WIDE) - DEPTH // 2
    down, across = tap // WIDE % TALL - TALL // 2, tap % WIDE - WIDE // 2
    if TRANSPOSED:
        later, row, column = -later, row - down, column - across
        exists = (row >= 0) & (column >= 0) & (row % STRIDE == 0) & (column % STRIDE == 0)
        row, column = row // STRIDE, column // STRIDE
    else:
        row, column = row * STRIDE + down, column * STRIDE + across
        exists = (row >= 0) & (column >= 0)
    frame = plane % frames + later
    exists &= (frame >= 0) & (frame < frames) & (row < height) & (column < width)
    return ((plane + later).to(tl.int64) * height + row) * width + column, exists


@triton.jit
def correlate_kernel(
    source: tl.tensor,
    filters: tl.tensor,
    out: tl.tensor,
    positions: int,
    frames: int,
    height: int,
    width: int,
    channels: int,
    out_height: int,
    out_width: int,
    DEPTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    TRANSPOSED: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """The convolution, or if `TRANSPOSED` its input's gradient."""
    position = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    channel = tl.program_id(1) * LANES + tl.arange(0, LANES)[None, :]
    inside = (position < positions) & (channel < channels)
    total = tl.zeros((ROWS, LANES), tl.float32)
    for tap in tl.static_range(DEPTH * TALL * WIDE):
        at, exists = _under_tap(
            position,
            tap,
            frames,
            height,
            width,
            out_height,
            out_width,
            DEPTH,
            TALL,
            WIDE,
            STRIDE,
            TRANSPOSED,
        )
        values = tl.load(source + at * channels + channel, inside & exists, 0.0)
        weights = tl.load(filters + tap * channels + channel, channel < channels, 0.0)
        total += values.to(tl.float32) * weights.to(tl.float32)
    tl.store(out + position.to(tl.int64) * channels + channel, total, inside)


@triton.jit
def weight_gradient_kernel(
    x: tl.tensor,
    grad: tl.tensor,
    parts: tl.tensor,
    positions: int,
    frames: int,
    height: int,
    width: int,
    channels: int,
    out_height: int,
    out_width: int,
    DEPTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    RUN: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """One tap's gradient over one run. Neighbouring programs share the run, and so the cache."""
    part = tl.program_id(0)
    run, tap = part // (DEPTH * TALL * WIDE), part % (DEPTH * TALL * WIDE)
    channel = tl.program_id(1) * LANES + tl.arange(0, LANES)[None, :]
    total = tl.zeros((ROWS, LANES), tl.float32)
    for block in range(RUN):
        position = (run * RUN + block) * ROWS + tl.arange(0, ROWS)[:, None]
        at, exists = _under_tap(
            position,
            tap,
            frames,
            height,
            width,
            out_height,
            out_width,
            DEPTH,
            TALL,
            WIDE,
            STRIDE,
            False,
        )
        inside = (position < positions) & (channel < channels) & exists
        values = tl.load(x + at * channels + channel, inside, 0.0)
        slopes = tl.load(grad + position.to(tl.int64) * channels + channel, inside, 0.0)
        total += values.to(tl.float32) * slopes.to(tl.float32)
    tl.store(parts + part * channels + channel, tl.sum(total, 0)[None, :], channel < channels)


convolve = differentiable(
    "triton_depthwise", convolve_reference, _forward, _backward, tensors=2, selective=True
)
