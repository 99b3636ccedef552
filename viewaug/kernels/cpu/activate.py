"""BatchNorm's affine, the residual sum and the activation, in one pass."""

from torch import Tensor

from viewaug.kernels.cpu.buffers import affine_or_raw, empty, gradient_of, skip_or_none
from viewaug.kernels.cpu.chunks import chunk_of, chunks
from viewaug.kernels.cpu.language import Features, Floats, FloatSums, compiled
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.staging import activated, add_pair, load_pair, through_activation
from viewaug.kernels.cpu.vectors import LANES, load, spread, store


def forward(x: Tensor, affine: Tensor, skip: Tensor | None, activation: int) -> Tensor:
    """See `activate_reference`."""
    y = empty(*x.shape, dtype=x.dtype)
    launch(_forward, *_arguments(x, affine, skip, activation), y, dtype=x.dtype)
    return y


def backward(
    grad: Tensor, x: Tensor, affine: Tensor, skip: Tensor | None, activation: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `x`, `affine` and `skip`."""
    tasks, *arguments = _arguments(x, affine, skip, activation)
    grad_x = empty(*x.shape, dtype=x.dtype)
    grad_skip = empty(*((0,) if skip is None else x.shape), dtype=x.dtype)
    grad_affine = gradient_of(affine)
    gradients = grad.contiguous(), grad_x, grad_affine, grad_skip
    launch(_backward, tasks, *arguments, *gradients, dtype=x.dtype)
    return grad_x, grad_affine, grad_skip


def _arguments(x: Tensor, affine: Tensor, skip: Tensor | None, activation: int) -> tuple:
    clips, frames, height, width, channels = x.shape
    rows, x = frames * height * width, x.contiguous()
    source = x, *affine_or_raw(x, affine, activation)
    return clips * chunks(rows), rows, channels, *source, *skip_or_none(x, skip)


@compiled
def _forward(
    start: int,
    stop: int,
    rows: int,
    channels: int,
    x: Features,
    affine: Floats,
    activation: int,
    skip: Features,
    residual: int,
    y: Features,
) -> None:
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        at, pair = first * channels, affine + clip * 2 * channels
        activate_rows(y + at, x + at, count, channels, pair, activation, skip + at, residual)


@compiled
def activate_rows(
    y: Features,
    x: Features,
    count: int,
    channels: int,
    affine: Floats,
    activation: int,
    skip: Features,
    residual: int,
) -> None:
    for channel in range(0, channels, LANES):
        rest = channels - channel
        scale, shift = load_pair(affine, channel, channels)
        for row in range(count):
            at = row * channels + channel
            total = load(x + at, rest) * scale + shift
            if residual:
                total += load(skip + at, rest)
            store(y + at, activated(total, activation), rest)


@compiled
def _backward(
    start: int,
    stop: int,
    rows: int,
    channels: int,
    x: Features,
    affine: Floats,
    activation: int,
    skip: Features,
    residual: int,
    grad: Features,
    grad_x: Features,
    grad_affine: FloatSums,
    grad_skip: Features,
) -> None:
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        for channel in range(0, channels, LANES):
            rest = channels - channel
            scale, shift = load_pair(affine + clip * 2 * channels, channel, channels)
            grad_scale = grad_shift = spread(0)
            for row in range(first, first + count):
                at = row * channels + channel
                value = load(x + at, rest)
                total = value * scale + shift
                if residual:
                    total += load(skip + at, rest)
                slope = through_activation(load(grad + at, rest), total, activation)
                grad_scale += slope * value
                grad_shift += slope
                store(grad_x + at, slope * scale, rest)
                if residual:
                    store(grad_skip + at, slope, rest)
            add_pair(grad_affine + clip * 2 * channels, channel, channels, grad_scale, grad_shift)
