"""The splat. A task is a whole frame, so no two workers write to one cell."""

from typing import NamedTuple

from torch import Tensor

from viewaug.kernels.cpu.buffers import empty
from viewaug.kernels.cpu.launch import Floats, Ints, compiled, inlined, launch
from viewaug.kernels.cpu.staging import clear
from viewaug.kernels.cpu.vectors import LANES, lane, load, spread, store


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
    if cells.shape != weights.shape or cells.shape[:-1] != values.shape[:-1]:
        shapes = (tuple(tensor.shape) for tensor in (cells, weights, values))
        raise ValueError("Cells {} and weights {} do not fit values {}.".format(*shapes))
    lowest, highest = cells.aminmax()
    if lowest < 0 or highest >= points:
        raise IndexError(f"Cells run from {lowest} to {highest} in frames of {points}.")
    return Shape(points, cells.shape[-1], channels)


@inlined
def _add_scaled(target: Floats, source: Floats, factor: float, channels: int) -> None:
    for channel in range(0, channels, LANES):
        rest = channels - channel
        total = load(target + channel, rest) + load(source + channel, rest) * factor
        store(target + channel, total, rest)


@inlined
def _dot(left: Floats, right: Floats, channels: int) -> float:
    products = spread(0)
    for channel in range(0, channels, LANES):
        rest = channels - channel
        products += load(left + channel, rest) * load(right + channel, rest)
    total = 0.0
    for index in range(LANES):
        total += lane(products, index)
    return total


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
                    _add_scaled(cell, values + point * s.channels, weights[tap], s.channels)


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
                    _add_scaled(grad_values + point * s.channels, cell, weights[tap], s.channels)
                if weights_learn:
                    grad_weights[tap] = _dot(cell, values + point * s.channels, s.channels)
