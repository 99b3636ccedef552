"""The splat. A task is a whole frame, so no two workers write to one cell."""

from typing import NamedTuple

from torch import Tensor

from viewaug.kernels.cpu.buffers import empty
from viewaug.kernels.cpu.language import Floats, Ints, compiled
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.rows import add_scaled, clear, dot
from viewaug.kernels.shapes import require_taps_fit


class Shape(NamedTuple):
    points: int
    taps: int
    channels: int


def forward(values: Tensor, cells: Tensor, weights: Tensor) -> Tensor:
    """See `splat_reference`."""
    shape = _plan(values, cells, weights)
    total = empty(*values.shape)
    launch(_forward, len(values), shape, *_dense(values, cells, weights), total)
    return total


def backward(
    grad: Tensor, values: Tensor, cells: Tensor, weights: Tensor, wanted: list[bool]
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `values`, `cells` (none) and `weights`, where wanted."""
    weights_learn = wanted[2]
    shape = _plan(values, cells, weights)
    grad_values = empty(*values.shape)
    grad_weights = empty(*weights.shape) if weights_learn else empty(0)
    tensors = _dense(values, cells, weights, grad)
    launch(_backward, len(values), shape, *tensors, grad_values, weights_learn, grad_weights)
    return grad_values if wanted[0] else empty(0), empty(0), grad_weights


def _dense(*tensors: Tensor) -> list[Tensor]:
    return [tensor.contiguous() for tensor in tensors]


def _plan(values: Tensor, cells: Tensor, weights: Tensor) -> Shape:
    _, points, channels = values.shape
    require_taps_fit(values, cells, weights)
    lowest, highest = cells.aminmax()
    if lowest < 0 or highest >= points:
        raise IndexError(f"Cells run from {lowest} to {highest} in frames of {points}.")
    return Shape(points, cells.shape[-1], channels)


@compiled
def _forward(
    start: int, stop: int, s: Shape, values: Floats, cells: Ints, weights: Floats, total: Floats
) -> None:
    for frame in range(start, stop):
        first = frame * s.points
        clear(total + first * s.channels, s.points * s.channels)
        for point in range(first, first + s.points):
            for tap in range(point * s.taps, (point + 1) * s.taps):
                if weights[tap] != 0:
                    cell = total + (first + cells[tap]) * s.channels
                    add_scaled(cell, values + point * s.channels, weights[tap], s.channels)


@compiled
def _backward(
    start: int,
    stop: int,
    s: Shape,
    values: Floats,
    cells: Ints,
    weights: Floats,
    grad: Floats,
    grad_values: Floats,
    weights_learn: int,
    grad_weights: Floats,
) -> None:
    for frame in range(start, stop):
        first = frame * s.points
        clear(grad_values + first * s.channels, s.points * s.channels)
        for point in range(first, first + s.points):
            for tap in range(point * s.taps, (point + 1) * s.taps):
                cell = grad + (first + cells[tap]) * s.channels
                if weights[tap] != 0:
                    add_scaled(grad_values + point * s.channels, cell, weights[tap], s.channels)
                if weights_learn:
                    grad_weights[tap] = dot(cell, values + point * s.channels, s.channels)
