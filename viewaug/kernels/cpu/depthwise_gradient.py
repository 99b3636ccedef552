"""Both gradients of a depthwise convolution. Here the ring holds the output's gradient."""

import math

from torch import Tensor

from viewaug.kernels.activation import RELU, SWISH
from viewaug.kernels.cpu import activate
from viewaug.kernels.cpu.buffers import affine_or_raw, empty, gradient_of
from viewaug.kernels.cpu.language import (
    Doubles,
    Features,
    Floats,
    FloatSums,
    Ints,
    ScratchFloats,
    ScratchInts,
    compiled,
    inlined,
)
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import pad_columns, padded
from viewaug.kernels.cpu.prefetch import Prefetches, prefetch_part
from viewaug.kernels.cpu.ring import (
    Shape,
    band_of,
    clear_line,
    new_frames,
    plan,
    ring_length,
    ring_steps,
)
from viewaug.kernels.cpu.rows import clear
from viewaug.kernels.cpu.staging import (
    RAW,
    add_pair,
    load_affine,
    stage_gradient,
)
from viewaug.kernels.cpu.vectors import (
    LANES,
    TILE,
    if_at_most,
    int_registers,
    keep_rolled,
    load,
    registers,
    spread,
    store,
)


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
    """The gradients of `x`, `affine` and `weight`."""
    if affine is not None and activation == SWISH:  # X3D never asks, and it would take registers.
        inner = activate.forward(x, affine, None, SWISH)
        slopes, _, grad_weight = backward(grad, grad_moments, y, inner, None, weight, RAW, stride)
        return *activate.backward(slopes, x, affine, None, SWISH)[:2], grad_weight
    s, tasks, taps = plan(x.shape, weight.shape, stride, ring_stride=1)
    grad_x = empty(*x.shape, dtype=x.dtype)
    grad_affine = gradient_of(affine)
    grad_weight = empty(*weight.shape)
    launch(
        _backward,
        tasks,
        s,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        grad.contiguous(),
        grad_moments.contiguous(),
        grad_x,
        grad_affine,
        grad_weight,
        2 * taps * padded(s.channels),
        ring_length(s),
        2 * (taps + s.band * s.out_width),
        dtype=x.dtype,
    )
    return grad_x, grad_affine, grad_weight


@compiled
def _backward(
    start: int,
    stop: int,
    s: Shape,
    x: Features,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Features,
    grad: Features,
    grad_moments: Doubles,
    grad_x: Features,
    grad_affine: FloatSums,
    grad_weight: FloatSums,
    filters: ScratchFloats,
    ring: ScratchFloats,
    tables: ScratchInts,
) -> None:
    channels, steps = s.channels, ring_steps(s)
    size = s.kernel_frames * s.kernel_height * s.kernel_width
    taps, places = tables, tables + 2 * size
    pad_columns(filters, weight, channels, size)
    grad_taps = filters + size * padded(channels)
    clear(grad_taps, size * padded(channels))
    clear(ring, ring_length(s))
    for task in range(start, stop):
        clip, frame, top, rows = band_of(task, s)
        pair = clip * 2 * channels
        for new in new_frames(frame, task == start, s):
            for row in range(rows + s.kernel_height - 1):
                line = ring + (new % s.kernel_frames * s.plane + row * s.line)
                out_row = top + row - s.kernel_height // 2
                if 0 <= out_row < s.out_height:
                    at = ((clip * s.frames + new) * s.out_height + out_row) * s.out_width * channels
                    inside = line + s.kernel_width // 2 * LANES
                    stage_gradient(
                        inside, steps, grad + at, y + at, s.out_width, channels, grad_moments + pair
                    )
                else:
                    clear_line(line, s)
        height = min(rows * s.stride, s.height - top * s.stride)
        at = ((clip * s.frames + frame) * s.height + top * s.stride) * s.width * channels
        source = x + at, affine + pair, activation
        gradients = grad_x + at, grad_affine + pair, grad_taps
        coming = (clip * s.frames + frame + s.kernel_frames // 2 + 1) * s.out_height
        next_out = (coming + max(0, top - s.kernel_height // 2)) * s.out_width * channels
        next_in = at + s.height * s.width * channels
        in_part = height * s.width * channels // s.stride**2
        out_part = (rows + s.kernel_height - 1) * s.out_width * channels // s.stride**2
        # Pixels a stride apart are seen through the same taps.
        for down in range(s.stride):
            for across in range(s.stride):
                count = _taps_seeing(taps, frame, down, across, s)
                positions = _pixels_from(places, down, across, height, s)
                part = down * s.stride + across
                prefetches = (
                    (x + (next_in + part * in_part), in_part),
                    (grad_x + (next_in + part * in_part), in_part),
                    (grad + (next_out + part * out_part), out_part),
                    (y + (next_out + part * out_part), out_part),
                )
                _correlate_back(
                    gradients, source, ring, places, positions, filters, taps, count, s, prefetches
                )
    for channel in range(channels):
        for tap in range(size):
            grad_weight[channel * size + tap] = grad_taps[tap * padded(channels) + channel]


@inlined
def _taps_seeing(taps: Ints, frame: int, down: int, across: int, s: Shape) -> int:
    """List (offset in the filters, offset in the ring) of the taps that read an input pixel."""
    count, pitch = 0, padded(s.channels)
    above, left = s.kernel_height // 2, s.kernel_width // 2
    latest = frame + s.kernel_frames // 2
    for depth in range(max(0, latest - s.frames + 1), min(s.kernel_frames, latest + 1)):
        plane = (latest - depth) % s.kernel_frames * s.plane
        line = above + (down + above) // s.stride
        for row in range((down + above) % s.stride, s.kernel_height, s.stride):
            place = left + (across + left) // s.stride
            for column in range((across + left) % s.stride, s.kernel_width, s.stride):
                tap = (depth * s.kernel_height + row) * s.kernel_width + column
                taps[2 * count], taps[2 * count + 1] = (
                    tap * pitch,
                    plane + line * s.line + place * LANES,
                )
                count, place = count + 1, place - 1
            line -= 1
    return count


@inlined
def _pixels_from(places: Ints, down: int, across: int, height: int, s: Shape) -> int:
    """List (offset in the band, offset in the ring) of the pixels a whole stride from one."""
    count = 0
    for row in range((height - down + s.stride - 1) // s.stride):
        for column in range((s.width - across + s.stride - 1) // s.stride):
            pixel = (row * s.stride + down) * s.width + column * s.stride + across
            places[2 * count] = pixel * s.channels
            places[2 * count + 1] = row * s.line + column * LANES
            count += 1
    return count


@compiled
def _correlate_back(
    gradients: tuple[Features, Floats, Floats],
    source: tuple[Features, Floats, int],
    ring: Floats,
    places: Ints,
    positions: int,
    filters: Floats,
    taps: Ints,
    count: int,
    s: Shape,
    prefetches: Prefetches,
) -> None:
    """All gradients at once: each vector read from the ring feeds the input's and a filter's."""
    (x, affine, activation), (grad_x, grad_affine, grad_filters) = source, gradients
    sums, inputs, corners, channels = registers(), registers(), int_registers(), s.channels
    floor = spread(0.0 if activation == RELU else math.nan)  # Nothing is at most NaN.
    step, steps = 0, (positions + TILE - 1) // TILE * padded(channels) // LANES
    for channel in range(0, channels, LANES):
        block, rest = ring + channel // LANES * s.block, channels - channel
        scale, shift = load_affine(affine, channel, channels, activation)
        grad_scale = grad_shift = spread(0)
        for first in range(0, positions, TILE):
            prefetch_part(prefetches, step, steps)
            step += 1
            for row in range(TILE):
                place = places + 2 * min(first + row, positions - 1)
                corners[row], sums[row], inputs[row] = place[1], spread(0), spread(0)
                value = load(x + (place[0] + channel), rest) * scale + shift
                if first + row < positions:
                    inputs[row] = if_at_most(value, floor, 0, value)
            for tap in range(count):
                keep_rolled()
                at, seen = taps[2 * tap] + channel, block + taps[2 * tap + 1]
                weights, total = load(filters + at), load(grad_filters + at)
                for row in range(TILE):
                    slope = load(seen + corners[row])
                    sums[row] += slope * weights
                    total += slope * inputs[row]
                store(grad_filters + at, total)
            for row in range(TILE):
                if first + row < positions:
                    at = places[2 * (first + row)] + channel
                    value = load(x + at, rest)
                    slope = if_at_most(value * scale + shift, floor, 0, sums[row])
                    grad_scale += slope * value
                    grad_shift += slope
                    store(grad_x + at, slope * scale, rest)
        if activation != RAW:
            add_pair(grad_affine, channel, channels, grad_scale, grad_shift)
