"""The stem's spatial convolution: a matrix product that reads its patches in place."""

import functools

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv3d_input

from viewaug.kernels.cpu.buffers import empty, scratch, totals
from viewaug.kernels.cpu.launch import Floats, Ints, OwnFloats, compiled, launch
from viewaug.kernels.cpu.matmul import matmul, pad_columns, pad_rows, padded
from viewaug.kernels.cpu.pointwise import CHUNK, Shape, chunk_of, chunks
from viewaug.kernels.padding import same_padding


def forward(video: Tensor, weight: Tensor, stride: int) -> Tensor:
    """See `stem_reference`."""
    tasks, shape, *patches = _patches(video, weight, stride)
    clips, _, frames, height, width = video.shape
    y = empty(clips, frames, (height - 1) // stride + 1, (width - 1) // stride + 1, shape.outputs)
    matrix = scratch(tasks, shape.inputs * padded(shape.outputs))
    launch(_forward, tasks, shape, *patches, weight.contiguous(), y, matrix)
    return y


def backward(
    grad: Tensor, video: Tensor, weight: Tensor, stride: int, wanted: list[bool]
) -> tuple[Tensor, Tensor]:
    """The gradients of `video` and `weight`, where wanted."""
    grad_video = empty(0)
    if wanted[0]:  # Saliency maps ask for it, training never: it needs no kernel.
        options = same_padding(weight, stride)
        grad_video = conv3d_input(video.shape, weight, grad.movedim(-1, 1), **options).contiguous()
    return grad_video, _weight_gradient(grad, video, weight, stride) if wanted[1] else empty(0)


def _weight_gradient(grad: Tensor, video: Tensor, weight: Tensor, stride: int) -> Tensor:
    tasks, shape, *patches = _patches(video, weight, stride)
    transposed = totals(tasks, shape.inputs, shape.outputs)
    slopes = scratch(tasks, CHUNK * padded(shape.outputs))
    launch(_backward, tasks, shape, *patches, grad.contiguous(), transposed, slopes)
    return transposed.sum(0).T.contiguous().view(weight.shape)


def _patches(video: Tensor, weight: Tensor, stride: int) -> tuple:
    """The tasks, their shape, the padded video, its frame size, and the tables into a frame."""
    outputs, colours, depth, tall, wide = weight.shape
    if (colours, depth) != (video.shape[1], 1) or tall * wide % 2 == 0:
        raise ValueError(f"Weights {tuple(weight.shape)} do not fit clips {tuple(video.shape)}.")
    frames = F.pad(video.transpose(1, 2), (wide // 2,) * 2 + (tall // 2,) * 2).contiguous()
    corners, taps = _offsets(*frames.shape[2:], tall, wide, stride)
    shape = Shape(len(corners), len(taps), outputs)
    tasks = frames.shape[:2].numel() * chunks(shape.rows)
    return tasks, shape, frames, frames.shape[2:].numel(), corners, taps


@functools.lru_cache(maxsize=8)
def _offsets(
    colours: int, height: int, width: int, tall: int, wide: int, stride: int
) -> tuple[Tensor, Tensor]:
    """Where each patch of a padded frame starts, and where its values lie from there."""
    index = torch.arange(colours * height * width, device="cpu").view(colours, height, width)
    corners = index[0, : height - tall + 1 : stride, : width - wide + 1 : stride]
    return corners.contiguous().view(-1), index[:, :tall, :wide].contiguous().view(-1)


@compiled
def _forward(
    start: int,
    stop: int,
    shape: Shape,
    frames: Floats,
    frame_size: int,
    corners: Ints,
    taps: Ints,
    weight: Floats,
    y: Floats,
    matrix: OwnFloats,
) -> None:
    rows, inputs, outputs = shape
    pad_columns(matrix, weight, outputs, inputs)
    for task in range(start, stop):
        frame, first, count = chunk_of(task, rows)
        source, patches = frames + frame * frame_size, corners + first % rows
        matmul(y + first * outputs, source, patches, taps, matrix, count, inputs, outputs, False)


@compiled
def _backward(
    start: int,
    stop: int,
    shape: Shape,
    frames: Floats,
    frame_size: int,
    corners: Ints,
    taps: Ints,
    grad: Floats,
    transposed: OwnFloats,
    slopes: OwnFloats,
) -> None:
    rows, inputs, outputs = shape
    for task in range(start, stop):
        frame, first, count = chunk_of(task, rows)
        source, patches = frames + frame * frame_size, corners + first % rows
        pad_rows(slopes, grad + first * outputs, count, outputs)
        matmul(transposed, source, taps, patches, slopes, inputs, count, outputs, True)
