"""Depthwise 3D convolution, with any odd kernel and any spatial stride.

A task is a band of rows in one frame. A worker walks through a band's frames in order and keeps
the ones under the kernel in a ring of zero-padded planes, so each is fetched and activated once.
Positions and taps are tables of offsets into the ring, which makes one loop serve every shape.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from viewaug.kernels.cpu.ahead import Ahead, fetch_part
from viewaug.kernels.cpu.buffers import affine_or_raw, empty, summed, totals
from viewaug.kernels.cpu.launch import (
    Floats,
    Ints,
    OwnDoubles,
    OwnFloats,
    ScratchFloats,
    ScratchInts,
    compiled,
    inlined,
    launch,
)
from viewaug.kernels.cpu.matmul import pad_columns, padded
from viewaug.kernels.cpu.rows import clear
from viewaug.kernels.cpu.staging import (
    add_moments,
    stage_gradient,
    stage_input,
    unstage_input,
)
from viewaug.kernels.cpu.vectors import LANES, TILE, load, registers, spread, store
from viewaug.kernels.shapes import require_depthwise

_CACHE_FLOATS = 160 * 1024  # What should stay in a core's second-level cache.


class Shape(NamedTuple):
    frames: int
    height: int
    width: int
    channels: int
    out_height: int
    out_width: int
    kernel_frames: int
    kernel_height: int
    kernel_width: int
    stride: int
    band: int  # output rows in a task
    line: int  # floats in a row of the ring
    plane: int  # floats in a frame of the ring


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int, stride: int
) -> tuple[Tensor, Tensor]:
    """See `depthwise_reference`."""
    s, tasks, taps = _plan(x, weight, stride, ring_stride=stride)
    y = empty(x.shape[0], s.frames, s.out_height, s.out_width, s.channels)
    moments = totals(tasks, x.shape[0], 2, s.channels, dtype=torch.float64)
    launch(
        _forward,
        tasks,
        s,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        moments,
        taps * padded(s.channels),
        s.kernel_frames * s.plane,
        2 * (taps + s.band * s.out_width),
    )
    return y, summed(moments)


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
    s, tasks, taps = _plan(x, weight, stride, ring_stride=1)
    grad_x = empty(*x.shape)
    grad_affine = totals(tasks, x.shape[0], 2, s.channels)
    grad_taps = totals(tasks, taps, padded(s.channels))
    launch(
        _backward,
        tasks,
        s,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        grad.contiguous(),
        grad_moments.float().contiguous(),
        grad_x,
        grad_affine,
        grad_taps,
        (taps + s.band * stride * s.width) * padded(s.channels),
        s.kernel_frames * s.plane,
        2 * (taps + s.band * s.out_width),
    )
    grad_weight = summed(grad_taps)[:, : s.channels].T.contiguous().view(weight.shape)
    return grad_x, summed(grad_affine), grad_weight


def _plan(x: Tensor, weight: Tensor, stride: int, ring_stride: int) -> tuple[Shape, int, int]:
    """The shape, tasks and taps. The ring holds the input (`ring_stride`) or the output (1)."""
    clips, frames, height, width, channels = x.shape
    require_depthwise(weight, channels, stride)
    depth, tall, wide = weight.shape[2:]
    rows, columns = (height - 1) // stride + 1, (width - 1) // stride + 1
    line = (columns * ring_stride + wide - 1) * padded(channels)
    # Beside the ring, a row of output has rows of input, of their gradient, and of the next task.
    per_row = depth * ring_stride * line + 4 * stride * width * channels
    fitting = max(2, (_CACHE_FLOATS - depth * (tall - 1) * line) // per_row)
    bands = (rows - 1) // fitting + 1
    band = (rows - 1) // bands + 1
    plane = ((band - 1) * ring_stride + tall) * line
    sizes = frames, height, width, channels, rows, columns, depth, tall, wide
    return Shape(*sizes, stride, band, line, plane), clips * bands * frames, depth * tall * wide


@inlined
def _band_of(task: int, s: Shape) -> tuple[int, int, int, int]:
    """A task's clip and frame, and its first and number of output rows."""
    bands = (s.out_height - 1) // s.band + 1
    top = task // s.frames % bands * s.band
    return task // (s.frames * bands), task % s.frames, top, min(s.band, s.out_height - top)


@inlined
def _new_frames(frame: int, fresh: bool, s: Shape) -> range:
    """The frames that must enter the ring before `frame` is computed."""
    reach = s.kernel_frames // 2
    first = max(0, frame - reach) if fresh or frame == 0 else frame + reach
    return range(first, min(s.frames, frame + reach + 1))


@compiled
def _forward(
    start: int,
    stop: int,
    s: Shape,
    x: Floats,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Floats,
    moments: OwnDoubles,
    filters: ScratchFloats,
    ring: ScratchFloats,
    tables: ScratchInts,
) -> None:
    channels, pitch = s.channels, padded(s.channels)
    per_frame = s.kernel_height * s.kernel_width
    taps, corners = tables, tables + s.kernel_frames * per_frame
    pad_columns(filters, weight, channels, s.kernel_frames * per_frame)
    clear(ring, s.kernel_frames * s.plane)
    for index in range(s.band * s.out_width):
        corners[index] = (index // s.out_width * s.line + index % s.out_width * pitch) * s.stride
    for task in range(start, stop):
        clip, frame, top, rows = _band_of(task, s)
        pair = clip * 2 * channels
        for new in _new_frames(frame, task == start, s):
            for row in range((rows - 1) * s.stride + s.kernel_height):
                line = ring + (new % s.kernel_frames * s.plane + row * s.line)
                source = top * s.stride + row - s.kernel_height // 2
                if 0 <= source < s.height:
                    at = ((clip * s.frames + new) * s.height + source) * s.width * channels
                    inside = line + s.kernel_width // 2 * pitch
                    stage_input(inside, x + at, s.width, channels, affine + pair, activation)
                else:
                    clear(line, s.line)
        earliest = frame - s.kernel_frames // 2
        count = 0
        for seen in range(max(0, earliest), min(s.frames, earliest + s.kernel_frames)):
            plane = seen % s.kernel_frames * s.plane
            for down in range(s.kernel_height):
                for across in range(s.kernel_width):
                    taps[count] = plane + down * s.line + across * pitch
                    count += 1
        used = filters + max(0, -earliest) * per_frame * pitch
        out = y + ((clip * s.frames + frame) * s.out_height + top) * s.out_width * channels
        highest = max(0, top * s.stride - s.kernel_height // 2)
        coming = (clip * s.frames + frame + s.kernel_frames // 2 + 1) * s.height + highest
        in_line, out_line = s.width * channels, s.out_width * channels
        ahead = (
            (x + coming * in_line, ((rows - 1) * s.stride + s.kernel_height) * in_line),
            (out + s.out_height * out_line, rows * out_line),
        )
        _correlate(out, ring, corners, rows * s.out_width, used, taps, count, channels, ahead)
        add_moments(moments + pair, out, rows * s.out_width, channels)


@compiled
def _correlate(
    out: Floats,
    ring: Floats,
    corners: Ints,
    positions: int,
    filters: Floats,
    taps: Ints,
    count: int,
    channels: int,
    ahead: Ahead,
) -> None:
    """out[i] = sum over j of filters[j] * ring[corners[i] + taps[j]], for each channel."""
    sums = registers()
    for first in range(0, positions, TILE):
        for channel in range(0, channels, LANES):
            done = first * channels + channel * TILE
            fetch_part(ahead, done, done + LANES * TILE, positions * channels)
            for row in range(TILE):
                sums[row] = spread(0)
            for tap in range(count):
                weights = load(filters + (tap * padded(channels) + channel))
                for row in range(TILE):
                    corner = ring + corners[min(first + row, positions - 1)]
                    sums[row] += load(corner + (taps[tap] + channel)) * weights
            for row in range(TILE):
                at = min(first + row, positions - 1) * channels + channel
                store(out + at, sums[row], channels - channel)


@compiled
def _backward(
    start: int,
    stop: int,
    s: Shape,
    x: Floats,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Floats,
    grad: Floats,
    grad_moments: Floats,
    grad_x: Floats,
    grad_affine: OwnFloats,
    grad_taps: OwnFloats,
    filters: ScratchFloats,
    ring: ScratchFloats,
    tables: ScratchInts,
) -> None:
    channels, pitch = s.channels, padded(s.channels)
    size = s.kernel_frames * s.kernel_height * s.kernel_width
    staged, taps, places = filters + size * pitch, tables, tables + 2 * size
    pad_columns(filters, weight, channels, size)
    clear(ring, s.kernel_frames * s.plane)
    for task in range(start, stop):
        clip, frame, top, rows = _band_of(task, s)
        pair = clip * 2 * channels
        for new in _new_frames(frame, task == start, s):
            for row in range(rows + s.kernel_height - 1):
                line = ring + (new % s.kernel_frames * s.plane + row * s.line)
                source = top + row - s.kernel_height // 2
                if 0 <= source < s.out_height:
                    at = ((clip * s.frames + new) * s.out_height + source) * s.out_width * channels
                    inside = line + s.kernel_width // 2 * pitch
                    stage_gradient(
                        inside, grad + at, y + at, s.out_width, channels, grad_moments + pair
                    )
                else:
                    clear(line, s.line)
        height = min(rows * s.stride, s.height - top * s.stride)
        at = ((clip * s.frames + frame) * s.height + top * s.stride) * s.width * channels
        out, pixels = grad_x + at, height * s.width
        stage_input(staged, x + at, pixels, channels, affine + pair, activation)
        coming = (clip * s.frames + frame + s.kernel_frames // 2 + 1) * s.out_height
        next_out = (coming + max(0, top - s.kernel_height // 2)) * s.out_width * channels
        next_in = at + s.height * s.width * channels
        in_part = pixels * channels // s.stride**2
        out_part = (rows + s.kernel_height - 1) * s.out_width * channels // s.stride**2
        # Pixels a stride apart are seen through the same taps.
        for down in range(s.stride):
            for across in range(s.stride):
                count = _taps_seeing(taps, frame, down, across, s)
                positions = _pixels_from(places, down, across, height, s)
                part = down * s.stride + across
                ahead = (
                    (x + (next_in + part * in_part), in_part),
                    (grad_x + (next_in + part * in_part), in_part),
                    (grad + (next_out + part * out_part), out_part),
                    (y + (next_out + part * out_part), out_part),
                )
                _correlate_back(
                    out,
                    grad_taps,
                    staged,
                    ring,
                    places,
                    positions,
                    filters,
                    taps,
                    count,
                    channels,
                    ahead,
                )
        unstage_input(out, x + at, pixels, channels, affine + pair, activation, grad_affine + pair)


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
                    plane + line * s.line + place * pitch,
                )
                count, place = count + 1, place - 1
            line -= 1
    return count


@inlined
def _pixels_from(places: Ints, down: int, across: int, height: int, s: Shape) -> int:
    """List (index in the band, offset in the ring) of the pixels a whole stride from one."""
    count = 0
    for row in range((height - down + s.stride - 1) // s.stride):
        for column in range((s.width - across + s.stride - 1) // s.stride):
            places[2 * count] = (row * s.stride + down) * s.width + column * s.stride + across
            places[2 * count + 1] = row * s.line + column * padded(s.channels)
            count += 1
    return count


@compiled
def _correlate_back(
    out: Floats,
    grad_filters: Floats,
    staged: Floats,
    ring: Floats,
    places: Ints,
    positions: int,
    filters: Floats,
    taps: Ints,
    count: int,
    channels: int,
    ahead: Ahead,
) -> None:
    """Both gradients at once: each vector read from the ring feeds the input's and a filter's."""
    sums, inputs = registers(), registers()
    for first in range(0, positions, TILE):
        for channel in range(0, channels, LANES):
            done = first * channels + channel * TILE
            fetch_part(ahead, done, done + LANES * TILE, positions * channels)
            for row in range(TILE):
                sums[row] = inputs[row] = spread(0)
                if first + row < positions:
                    pixel = places[2 * (first + row)]
                    inputs[row] = load(staged + (pixel * padded(channels) + channel))
            for tap in range(count):
                at, offset = taps[2 * tap] + channel, taps[2 * tap + 1] + channel
                weights, total = load(filters + at), load(grad_filters + at)
                for row in range(TILE):
                    slope = load(ring + places[2 * min(first + row, positions - 1) + 1] + offset)
                    sums[row] += slope * weights
                    total += slope * inputs[row]
                store(grad_filters + at, total)
            for row in range(TILE):
                pixel = places[2 * min(first + row, positions - 1)]
                store(out + (pixel * channels + channel), sums[row], channels - channel)
