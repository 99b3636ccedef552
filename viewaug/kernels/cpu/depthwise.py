"""Depthwise 3D convolution, with any odd kernel and spatial stride. See `ring` for the method."""

import torch
from torch import Tensor

from viewaug.kernels.cpu.buffers import affine_or_raw, empty, summed, totals
from viewaug.kernels.cpu.language import (
    Floats,
    Ints,
    OwnDoubles,
    ScratchFloats,
    ScratchInts,
    compiled,
)
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import pad_columns, padded
from viewaug.kernels.cpu.prefetch import Prefetches, prefetch_part
from viewaug.kernels.cpu.ring import Shape, band_of, new_frames, plan
from viewaug.kernels.cpu.rows import clear
from viewaug.kernels.cpu.staging import (
    add_moments,
    stage_input,
)
from viewaug.kernels.cpu.vectors import LANES, TILE, load, registers, spread, store


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int, stride: int
) -> tuple[Tensor, Tensor]:
    """See `depthwise_reference`."""
    s, tasks, taps = plan(x.shape, weight.shape, stride, ring_stride=stride)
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
        clip, frame, top, rows = band_of(task, s)
        pair = clip * 2 * channels
        for new in new_frames(frame, task == start, s):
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
        prefetches = (
            (x + coming * in_line, ((rows - 1) * s.stride + s.kernel_height) * in_line),
            (out + s.out_height * out_line, rows * out_line),
        )
        _correlate(out, ring, corners, rows * s.out_width, used, taps, count, channels, prefetches)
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
    prefetches: Prefetches,
) -> None:
    """out[i] = sum over j of filters[j] * ring[corners[i] + taps[j]], for each channel."""
    sums = registers()
    for first in range(0, positions, TILE):
        for channel in range(0, channels, LANES):
            done = first * channels + channel * TILE
            prefetch_part(prefetches, done, done + LANES * TILE, positions * channels)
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
