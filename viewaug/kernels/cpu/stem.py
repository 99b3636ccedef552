"""The stem's spatial convolution: a matrix product that reads its patches in place."""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor

from viewaug.kernels.cpu.buffers import empty
from viewaug.kernels.cpu.chunks import CHUNK, Shape, chunk_of, chunks
from viewaug.kernels.cpu.language import Features, Floats, FloatSums, Ints, ScratchFloats, compiled
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import matmul, pad_columns, pad_rows, padded
from viewaug.kernels.cpu.prefetch import following
from viewaug.kernels.references import video_gradient


def forward(video: Tensor, weight: Tensor, stride: int) -> Tensor:
    """See `stem_reference`."""
    tasks, shape, *patches = _patches(video, weight, stride)
    clips, _, frames, height, width = video.shape
    size = (height - 1) // stride + 1, (width - 1) // stride + 1
    y = empty(clips, frames, *size, shape.outputs, dtype=video.dtype)
    matrix = shape.inputs * padded(shape.outputs)
    launch(_forward, tasks, shape, *patches, weight.contiguous(), y, matrix, dtype=y.dtype)
    return y


def backward(
    grad: Tensor, video: Tensor, weight: Tensor, stride: int, wanted: list[bool]
) -> tuple[Tensor, Tensor]:
    """The gradients of `video` and `weight`, where wanted."""
    grad_video = video_gradient(grad, video, weight, stride) if wanted[0] else empty(0)
    return grad_video, _weight_gradient(grad, video, weight, stride) if wanted[1] else empty(0)


def _weight_gradient(grad: Tensor, video: Tensor, weight: Tensor, stride: int) -> Tensor:
    tasks, shape, *patches = _patches(video, weight, stride)
    transposed = empty(shape.inputs, shape.outputs)
    slopes = CHUNK * padded(shape.outputs)
    launch(
        _backward, tasks, shape, *patches, grad.contiguous(), transposed, slopes, dtype=grad.dtype
    )
    return transposed.T.contiguous().view(weight.shape)


def _patches(video: Tensor, weight: Tensor, stride: int) -> tuple:
    """The tasks, their shape, the padded clips, the size of one, and the tables into it."""
    outputs, colours, depth, tall, wide = weight.shape
    if (colours, depth) != (video.shape[1], 1) or tall * wide % 2 == 0:
        raise ValueError(f"Weights {tuple(weight.shape)} do not fit clips {tuple(video.shape)}.")
    # The tables follow either layout, so neither is copied into the other.
    layout = torch.channels_last_3d if video.stride(1) == 1 else torch.contiguous_format
    clips = F.pad(video, (wide // 2,) * 2 + (tall // 2,) * 2)
    clips = clips.float().contiguous(memory_format=layout)
    corners, taps = _offsets(clips.shape[1:], clips.stride()[1:], tall, wide, stride)
    shape = Shape(len(corners), len(taps), outputs)
    memory = clips.as_strided((clips.numel(),), (1,))
    return len(clips) * chunks(shape.rows), shape, memory, clips.shape[1:].numel(), corners, taps


@functools.lru_cache(maxsize=4)
def _offsets(
    shape: torch.Size, strides: tuple[int, ...], tall: int, wide: int, stride: int
) -> tuple[Tensor, Tensor]:
    """Where each patch of a padded clip (C,T,H,W) starts, and where its values lie from there."""
    index = torch.arange(shape.numel(), device="cpu").as_strided(shape, strides)
    corners = index[0, :, : shape[2] - tall + 1 : stride, : shape[3] - wide + 1 : stride]
    return corners.contiguous().view(-1), index[:, 0, :tall, :wide].contiguous().view(-1)


@compiled
def _forward(
    start: int,
    stop: int,
    shape: Shape,
    clips: Floats,
    clip_size: int,
    corners: Ints,
    taps: Ints,
    weight: Floats,
    y: Features,
    matrix: ScratchFloats,
) -> None:
    rows, inputs, outputs = shape
    pad_columns(matrix, weight, outputs, inputs)
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        source, patches = clips + clip * clip_size, corners + first % rows
        target = y + first * outputs
        prefetches = (following(target, count * outputs),)
        matmul(target, source, patches, taps, matrix, count, inputs, outputs, False, prefetches)


@compiled
def _backward(
    start: int,
    stop: int,
    shape: Shape,
    clips: Floats,
    clip_size: int,
    corners: Ints,
    taps: Ints,
    grad: Features,
    transposed: FloatSums,
    slopes: ScratchFloats,
) -> None:
    rows, inputs, outputs = shape
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        source, patches = clips + clip * clip_size, corners + first % rows
        pad_rows(slopes, grad + first * outputs, count, outputs)
        prefetches = (following(grad + first * outputs, count * outputs),)
        matmul(transposed, source, taps, patches, slopes, inputs, count, outputs, True, prefetches)
