"""Both gradients of a depthwise convolution. Here the ring holds the output's gradient."""

from torch import Tensor

from viewaug.kernels.cpu.buffers import affine_or_raw, empty, summed, totals
from viewaug.kernels.cpu.language import (
    Floats,
    Ints,
    OwnFloats,
    ScratchFloats,
    ScratchInts,
    compiled,
    inlined,
)
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import pad_columns, padded
from viewaug.kernels.cpu.prefetch import Prefetches, prefetch_part
from viewaug.kernels.cpu.ring import Shape, band_of, new_frames, plan
from viewaug.kernels.cpu.rows import clear
from viewaug.kernels.cpu.staging import (
    stage_gradient,
    stage_input,
    unstage_input,
)
from viewaug.kernels.cpu.vectors import LANES, TILE, load, registers, spread, store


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
    s, tasks, taps = plan(x.shape, weight.shape, stride, ring_stride=1)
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
        clip, frame, top, rows = band_of(task, s)
        pair = clip * 2 * channels
        for new in new_frames(frame, task == start, s):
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
                prefetches = (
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
                    prefetches,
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
    prefetches: Prefetches,
) -> None:
    """Both gradients at once: each vector read from the ring feeds the input's and a filter's."""
    sums, inputs = registers(), registers()
    for first in range(0, positions, TILE):
        for channel in range(0, channels, LANES):
            done = first * channels + channel * TILE
            prefetch_part(prefetches, done, done + LANES * TILE, positions * channels)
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
