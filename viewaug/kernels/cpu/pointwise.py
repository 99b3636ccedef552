"""1x1x1 convolution: a matrix product on chunks of rows small enough to stay in the cache."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor

from viewaug.kernels.cpu.buffers import affine_or_raw, empty, summed, totals
from viewaug.kernels.cpu.language import (
    Floats,
    Ints,
    OwnDoubles,
    OwnFloats,
    ScratchFloats,
    ScratchInts,
    compiled,
    inlined,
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
from viewaug.kernels.cpu.vectors import TILE

CHUNK = 96
"""The most rows in a task; a multiple of every `TILE`."""


class Shape(NamedTuple):
    rows: int  # of one clip
    inputs: int
    outputs: int


@inlined
def _chunk_rows(rows: int) -> int:
    """Whole tiles, in an even number of equal chunks, so that even one clip shares out well."""
    parts = 1 if rows <= CHUNK else (rows + 2 * CHUNK - 1) // (2 * CHUNK) * 2
    return (rows + parts * TILE - 1) // (parts * TILE) * TILE


@inlined
def chunks(rows: int) -> int:
    """The tasks in one clip."""
    return (rows - 1) // _chunk_rows(rows) + 1


@inlined
def chunk_of(task: int, rows: int) -> tuple[int, int, int]:
    """A task's clip, its first row in the batch, and its number of rows."""
    clip, first = task // chunks(rows), task % chunks(rows) * _chunk_rows(rows)
    return clip, clip * rows + first, min(_chunk_rows(rows), rows - first)


def forward(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int
) -> tuple[Tensor, Tensor]:
    """See `pointwise_reference`."""
    shape, tasks = plan(x.shape, weight.shape)
    y = empty(*x.shape[:-1], shape.outputs)
    moments = totals(tasks, x.shape[0], 2, shape.outputs, dtype=torch.float64)
    launch(
        _forward,
        tasks,
        shape,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        moments,
        *room(shape),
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
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `x`, `affine` and `weight`."""
    shape, tasks = plan(x.shape, weight.shape)
    grad_x = empty(*x.shape)
    grad_affine = totals(tasks, x.shape[0], 2, shape.inputs)
    grad_weight = totals(tasks, *weight.shape)
    pitch = padded(shape.inputs)
    launch(
        _backward,
        tasks,
        shape,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        y,
        grad.contiguous(),
        grad_moments.float().contiguous(),
        grad_x,
        grad_affine,
        grad_weight,
        shape.outputs * pitch + CHUNK * (pitch + padded(shape.outputs)),
        CHUNK + shape.outputs,
    )
    return grad_x, summed(grad_affine), summed(grad_weight)


@functools.lru_cache(maxsize=256)
def plan(x: torch.Size, weight: torch.Size) -> tuple[Shape, int]:
    """The shape and the number of tasks."""
    clips, frames, height, width, inputs = x
    if weight[1:] != (inputs, 1, 1, 1):
        raise ValueError(f"Weights {tuple(weight)} do not fit {inputs} channels.")
    shape = Shape(frames * height * width, inputs, weight[0])
    return shape, clips * chunks(shape.rows)


def room(shape: Shape) -> tuple[int, int]:
    """The lengths of `space` and `tables` for `prepare` and `convolve_chunk`."""
    return shape.inputs * padded(shape.outputs) + CHUNK * padded(shape.inputs), CHUNK + shape.inputs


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
        stage_input(staged, source, count, inputs, affine + clip * 2 * inputs, activation)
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
    moments: OwnDoubles,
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
    grad_moments: Floats,
    grad_x: Floats,
    grad_affine: OwnFloats,
    grad_weight: OwnFloats,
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
        stage_gradient(slopes, grad + at, y + at, count, outputs, grad_moments + pair)
        prefetches = following(grad + at, count * outputs), following(y + at, count * outputs)
        at, pair = first * inputs, clip * 2 * inputs
        stage_input(staged, x + at, count, inputs, affine + pair, activation)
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
