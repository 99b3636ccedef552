"""For inference: a 1x1x1 convolution, its BatchNorm, the residual sum and the ReLU in one pass."""

import torch
from torch import Tensor

from viewaug.kernels.activation import IDENTITY, RELU
from viewaug.kernels.cpu.activate import activate_rows
from viewaug.kernels.cpu.batch_norm import fixed_statistics, fold_clips
from viewaug.kernels.cpu.buffers import affine_or_raw, empty, skip_or_none
from viewaug.kernels.cpu.chunks import Shape, chunk_of, plan
from viewaug.kernels.cpu.language import Floats, ScratchFloats, ScratchInts, compiled
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.pointwise import convolve_chunk, prepare, room


def forward(
    x: Tensor,
    affine: Tensor | None,
    weight: Tensor,
    activation: int,
    norm: list[Tensor],
    eps: float,
    skip: Tensor | None,
    relu: bool,
) -> Tensor:
    """See `folded_pointwise_reference`."""
    if x.dtype == torch.bfloat16:  # Only a frozen layer of a network in training gives it.
        skip = None if skip is None else skip.float()
        return forward(x.float(), affine, weight, activation, norm, eps, skip, relu).bfloat16()
    shape, tasks = plan(x.shape, weight.shape)
    y = empty(*x.shape[:-1], shape.outputs)
    launch(
        _forward,
        tasks,
        shape,
        x.contiguous(),
        *affine_or_raw(x, affine, activation),
        weight.contiguous(),
        *fixed_statistics(norm, shape.outputs),
        eps,
        *skip_or_none(y, skip),
        RELU if relu else IDENTITY,
        y,
        2 * shape.outputs,
        *room(shape),
    )
    return y


@compiled
def _forward(
    start: int,
    stop: int,
    shape: Shape,
    x: Floats,
    affine: Floats,
    activation: int,
    weight: Floats,
    gain: Floats,
    bias: Floats,
    mean: Floats,
    variance: Floats,
    eps: float,
    skip: Floats,
    residual: int,
    last_activation: int,
    y: Floats,
    folded: ScratchFloats,
    space: ScratchFloats,
    tables: ScratchInts,
) -> None:
    fold_clips(0, 1, shape.outputs, gain, bias, mean, variance, eps, folded)
    prepare(shape, weight, activation, space, tables)
    for task in range(start, stop):
        _, first, count = chunk_of(task, shape.rows)
        target = convolve_chunk(task, shape, x, affine, activation, y, space, tables)
        added = skip + first * shape.outputs
        activate_rows(
            target, target, count, shape.outputs, folded, last_activation, added, residual
        )
