"""Depthwise 3D convolution, with any odd kernel and spatial stride. See `ring` for the method."""

import torch
from torch import Tensor

from viewaug.kernels.cpu.buffers import affine_or_raw, empty
from viewaug.kernels.cpu.language import (
    DoubleSums,
    Features,
    Floats,
    Ints,
    ScratchFloats,
    ScratchInts,
    compiled,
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
    add_moments,
    stage_input,
)
from viewaug.kernels.cpu.vectors import (
    LANES,
    TILE,
    int_registers,
    keep_rolled,
    load,
    registers,
    spread,
    store,
)


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int, stride: int
) -> tuple[Tensor, Tensor]:
    """See `depthwise_reference`."""
    s, tasks, taps = plan(x.shape, weight.shape, stride, ring_stride=stride)
    y = empty(x.shape[0], s.frames, s.out_height, s.out_width, s.channels, dtype=x.dtype)
    moments = empty(x.shape[0], 2, s.channels, dtype=torch.float64)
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
        ring_length(s),
        2 * (taps + s.band * s.out_width),
        dtype=x.dtype,
    )
    return y, moments


@compiled
def _forward(
    start: int,
    stop: int,
    s: Shape,
    x: Features,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Features,
    moments: DoubleSums,
    filters: ScratchFloats,
    ring: ScratchFloats,
    tables: ScratchInts,
) -> None:
    channels, pitch, steps = s.channels, padded(s.channels), ring_steps(s)
    per_frame = s.kernel_height * s.kernel_width
    taps, corners = tables, tables + s.kernel_frames * per_frame
    pad_columns(filters, weight, channels, s.kernel_frames * per_frame)
    clear(ring, ring_length(s))
    for index in range(s.band * s.out_width):
        corners[index] = (index // s.out_width * s.line + index % s.out_width * LANES) * s.stride
    for task in range(start, stop):
        clip, frame, top, rows = band_of(task, s)
        pair = clip * 2 * channels
        for new in new_frames(frame, task == start, s):
            for row in range((rows - 1) * s.stride + s.kernel_height):
                line = ring + (new % s.kernel_frames * s.plane + row * s.line)
                source = top * s.stride + row - s.kernel_height // 2
                if 0 <= source < s.height:
                    at = ((clip * s.frames + new) * s.height + source) * s.width * channels
                    inside = line + s.kernel_width // 2 * LANES
                    stage_input(inside, steps, x + at, s.width, channels, affine + pair, activation)
                else:
                    clear_line(line, s)
        earliest = frame - s.kernel_frames // 2
        count = 0
        for seen in range(max(0, earliest), min(s.frames, earliest + s.kernel_frames)):
            plane = seen % s.kernel_frames * s.plane
            for down in range(s.kernel_height):
                for across in range(s.kernel_width):
                    taps[count] = plane + down * s.line + across * LANES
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
        _correlate(out, ring, corners, rows * s.out_width, used, taps, count, s, prefetches)
        add_moments(moments + pair, out, rows * s.out_width, channels)


@compiled
def _correlate(
    out: Features,
    ring: Floats,
    corners: Ints,
    positions: int,
    filters: Floats,
    taps: Ints,
    count: int,
    s: Shape,
    prefetches: Prefetches,
) -> None:
    """out[i] = sum over j of filters[j] * ring[corners[i] + taps[j]], for each channel."""
    sums, starts, channels, pitch = registers(), int_registers(), s.channels, padded(s.channels)
    step, steps = 0, (positions + TILE - 1) // TILE * padded(channels) // LANES
    for channel in range(0, channels, LANES):
        block = ring + channel // LANES * s.block
        for first in range(0, positions, TILE):
            prefetch_part(prefetches, step, steps)
            step += 1
            for row in range(TILE):
                sums[row], starts[row] = spread(0), corners[min(first + row, positions - 1)]
            for tap in range(count):
                keep_rolled()
                seen, weights = block + taps[tap], load(filters + (tap * pitch + channel))
                for row in range(TILE):
                    sums[row] += load(seen + starts[row]) * weights
            for row in range(TILE):
                at = min(first + row, positions - 1) * channels + channel
                store(out + at, sums[row], channels - channel)
