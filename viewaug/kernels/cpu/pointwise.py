"""1x1x1 convolution: a matrix product on chunks of rows small enough to stay in the cache."""

import torch
from torch import Tensor

from viewaug.kernels.cpu import pointwise_pairs
from viewaug.kernels.cpu.buffers import affine_or_raw, empty, gradient_of
from viewaug.kernels.cpu.chunks import CHUNK, Shape, chunk_of, plan
from viewaug.kernels.cpu.language import (
    Doubles,
    DoubleSums,
    Floats,
    FloatSums,
    Ints,
    ScratchFloats,
    ScratchInts,
    compiled,
)
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import matmul, multiples, pad_columns, pad_rows, padded
from viewaug.kernels.cpu.prefetch import following
from viewaug.kernels.cpu.staging import (
    RAW,
    add_moments,
    stage_gradient,
    stage_input,
    unstage_input,
)


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int
) -> tuple[Tensor, Tensor]:
    """See `pointwise_reference`."""
    shape, tasks = plan(x.shape, weight.shape)
    paired = x.dtype == torch.bfloat16
    y = empty(*x.shape[:-1], shape.outputs, dtype=x.dtype)
    moments = empty(x.shape[0], 2, shape.outputs, dtype=torch.float64)
    launch(
        pointwise_pairs.forward if paired else _forward,
        tasks,
        shape,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        moments,
        *(pointwise_pairs.room if paired else room)(shape),
        dtype=x.dtype,
    )
    return y, moments


def backward(
    grad: Tensor,
    grad_moments: Tensor,
    y: Tensor,
    x: Tensor,
    affine: Tensor | None,
    weight: Tensor,
    activation: int,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `x`, `affine` and `weight`."""
    shape, tasks = plan(x.shape, weight.shape)
    paired = x.dtype == torch.bfloat16
    grad_x = empty(*x.shape, dtype=x.dtype)
    grad_affine = gradient_of(affine)
    grad_weight = empty(*weight.shape)
    launch(
        pointwise_pairs.backward if paired else _backward,
        tasks,
        shape,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        grad.contiguous(),
        grad_moments.contiguous(),
        grad_x,
        grad_affine,
        grad_weight,
        *(pointwise_pairs.room if paired else _room_for_gradients)(shape),
        dtype=x.dtype,
    )
    return grad_x, grad_affine, grad_weight


def room(shape: Shape) -> tuple[int, int]:
    """The lengths of `space` and `tables` for `prepare` and `convolve_chunk`."""
    return shape.inputs * padded(shape.outputs) + CHUNK * padded(shape.inputs), CHUNK + shape.inputs


def _room_for_gradients(shape: Shape) -> tuple[int, int]:
    pitch = padded(shape.inputs)
    return shape.outputs * pitch + CHUNK * (pitch + padded(shape.outputs)), CHUNK + shape.outputs


@compiled
def prepare(shape: Shape, weight: Floats, activation: int, space: Floats, tables: Ints) -> None:
    pad_columns(space, weight, shape.outputs, shape.inputs)
    multiples(tables, CHUNK, shape.inputs if activation == RAW else padded(shape.inputs))
    multiples(tables + CHUNK, shape.inputs, 1)


@compiled
def convolve_chunk(
    task: int,
    shape: Shape,
    x: Floats,
    affine: Floats,
    activation: int,
    y: Floats,
    space: Floats,
    tables: Ints,
) -> Floats:
    """Compute a task's rows of `y`, and return where they start."""
    rows, inputs, outputs = shape
    clip, first, count = chunk_of(task, rows)
    source, target = x + first * inputs, y + first * outputs
    prefetches = following(source, count * inputs), following(target, count * outputs)
    if activation != RAW:
        staged = space + inputs * padded(outputs)
        own = affine + clip * 2 * inputs
        stage_input(staged, (padded(inputs), 1), source, count, inputs, own, activation)
        source = staged
    matmul(target, source, tables, tables + CHUNK, space, count, inputs, outputs, False, prefetches)
    return target


@compiled
def _forward(
    start: int,
    stop: int,
    shape: Shape,
    x: Floats,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Floats,
    moments: DoubleSums,
    space: ScratchFloats,
    tables: ScratchInts,
) -> None:
    prepare(shape, weight, activation, space, tables)
    for task in range(start, stop):
        clip, _, count = chunk_of(task, shape.rows)
        target = convolve_chunk(task, shape, x, affine, activation, y, space, tables)
        add_moments(moments + clip * 2 * shape.outputs, target, count, shape.outputs)


@compiled
def _backward(
    start: int,
    stop: int,
    shape: Shape,
    x: Floats,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Floats,
    grad: Floats,
    grad_moments: Doubles,
    grad_x: Floats,
    grad_affine: FloatSums,
    grad_weight: FloatSums,
    space: ScratchFloats,
    tables: ScratchInts,
) -> None:
    rows, inputs, outputs = shape
    matrix, staged = space, space + outputs * padded(inputs)
    slopes = staged + CHUNK * padded(inputs)
    pad_rows(matrix, weight, outputs, inputs)
    by_row = multiples(tables, CHUNK, padded(outputs))
    by_channel = multiples(tables + CHUNK, outputs, 1)
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        at, pair = first * outputs, clip * 2 * outputs
        steps = padded(outputs), 1
        stage_gradient(slopes, steps, grad + at, y + at, count, outputs, grad_moments + pair)
        prefetches = following(grad + at, count * outputs), following(y + at, count * outputs)
        at, pair = first * inputs, clip * 2 * inputs
        stage_input(staged, (padded(inputs), 1), x + at, count, inputs, affine + pair, activation)
        matmul(
            grad_weight,
            slopes,
            by_channel,
            by_row,
            staged,
            outputs,
            count,
            inputs,
            True,
            prefetches,
        )
        target = grad_x + at
        prefetches = following(x + at, count * inputs), following(target, count * inputs)
        matmul(
            target, slopes, by_row, by_channel, matrix, count, outputs, inputs, False, prefetches
        )
        unstage_input(target, x + at, count, inputs, affine + pair, activation, grad_affine + pair)
