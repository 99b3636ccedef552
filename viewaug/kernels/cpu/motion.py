"""Painting motion. A task is a whole clip, whose mean picture stays in the cache."""

from typing import NamedTuple

import torch
from numpy import float32
from torch import Tensor

from viewaug.kernels.constants import KNEE
from viewaug.kernels.cpu.language import Floats, ScratchFloats, compiled
from viewaug.kernels.cpu.launch import launch


class Shape(NamedTuple):
    frames: int
    pixels: int


def forward(clips: Tensor, tints: Tensor, gain: float, bias: float) -> Tensor:
    """See `paint_motion_reference`."""
    count, frames, height, width, colours = clips.shape
    if colours != 3 or tints.shape != (2, 3):
        raise ValueError(f"Tints {tuple(tints.shape)} do not fit RGB clips {tuple(clips.shape)}.")
    painted, shape = torch.empty(clips.shape, dtype=clips.dtype), Shape(frames, height * width)
    tensors = clips.contiguous(), tints.contiguous()
    launch(_forward, count, shape, *tensors, gain, bias, 6 * shape.pixels, painted)
    return painted


@compiled
def _forward(
    start: int,
    stop: int,
    s: Shape,
    clips: Floats,
    tints: Floats,
    gain: float,
    bias: float,
    usual: ScratchFloats,
    painted: Floats,
) -> None:
    size = 3 * s.pixels
    share, scale, shift = float32(1 / s.frames), float32(gain), float32(bias)
    away, since = usual + size, usual + (size + s.pixels)
    first, second = (tints[0], tints[1], tints[2]), (tints[3], tints[4], tints[5])
    for clip in range(start, stop):
        frames, out = clips + clip * s.frames * size, painted + clip * s.frames * size
        for index in range(size):
            usual[index] = 0
        for frame in range(s.frames):
            for index in range(size):
                usual[index] += share * frames[frame * size + index]
        for frame in range(s.frames):
            now, target = frames + frame * size, out + frame * size
            neighbour = frame - 1 if frame else min(1, s.frames - 1)
            _change(away, now, usual, s.pixels)
            _change(since, now, frames + neighbour * size, s.pixels)
            for pixel in range(s.pixels):
                for colour in range(3):
                    tint = away[pixel] * first[colour] + since[pixel] * second[colour]
                    target[3 * pixel + colour] = now[3 * pixel + colour] * scale + shift + tint


@compiled
def _change(out: Floats, one: Floats, other: Floats, pixels: int) -> None:
    """How far two RGB pictures differ at each pixel, from 0 toward 1."""
    for pixel in range(pixels):
        total = float32(0)
        for colour in range(3):
            total += abs(one[3 * pixel + colour] - other[3 * pixel + colour])
        out[pixel] = total / (total + float32(3 * KNEE))
