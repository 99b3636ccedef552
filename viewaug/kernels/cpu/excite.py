"""Squeeze-excitation, on affines and moments: little arithmetic, but many torch calls."""

from typing import NamedTuple

from torch import Tensor

from viewaug.kernels.cpu.buffers import empty
from viewaug.kernels.cpu.language import Doubles, Floats, ScratchFloats, compiled
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import pad_columns, padded
from viewaug.kernels.cpu.rows import add_scaled, clear, dot
from viewaug.kernels.cpu.staging import sigmoid
from viewaug.kernels.cpu.vectors import LANES, load, store


class Shape(NamedTuple):
    clips: int
    channels: int
    hidden: int
    positions: int  # of one clip


def forward(
    affine: Tensor,
    moments: Tensor,
    squeeze: Tensor,
    squeeze_bias: Tensor,
    expand: Tensor,
    expand_bias: Tensor,
    count: int,
) -> Tensor:
    """See `excite_reference`."""
    inputs = affine, moments, squeeze, squeeze_bias, expand, expand_bias
    gated = empty(*affine.shape)
    launch(_forward, 1, *_arguments(inputs, count), gated)
    return gated


def backward(
    grad: Tensor,
    affine: Tensor,
    moments: Tensor,
    squeeze: Tensor,
    squeeze_bias: Tensor,
    expand: Tensor,
    expand_bias: Tensor,
    count: int,
) -> list[Tensor]:
    """The gradients of the six tensors."""
    inputs = affine, moments, squeeze, squeeze_bias, expand, expand_bias
    found = [each.new_zeros(each.shape) for each in inputs]
    launch(_backward, 1, *_arguments(inputs, count), grad.contiguous(), *found)
    # The kernel fills this one transposed, so that its rows are long.
    found[4] = found[4].view(-1, len(expand)).T.contiguous().view(expand.shape)
    return found


def _arguments(inputs: tuple[Tensor, ...], count: int) -> tuple:
    clips, _, channels = inputs[0].shape
    hidden = inputs[3].numel()
    pair = clips, 2, channels
    squeeze, expand = (hidden, channels, 1, 1, 1), (channels, hidden, 1, 1, 1)
    fitting = [pair, pair, squeeze, (hidden,), expand, (channels,)]
    shapes = [each.shape for each in inputs]
    if shapes != fitting:
        raise ValueError(f"Squeeze-excitation's shapes {shapes} do not fit {fitting}.")
    space = (hidden + 4) * padded(channels) + hidden
    return Shape(clips, channels, hidden, count), *map(Tensor.contiguous, inputs), space


@compiled
def _gate(
    s: Shape,
    affine: Floats,
    totals: Doubles,
    squeeze: Floats,
    squeeze_bias: Floats,
    expand_bias: Floats,
    space: Floats,
) -> tuple[Floats, Floats, Floats, Floats]:
    """One clip's means, hidden values and gates, and the rest of `space`.

    `space` starts with the padded transpose of the second matrix.
    """
    pitch = padded(s.channels)
    means = space + s.hidden * pitch
    gates, hidden = means + pitch, means + 2 * pitch
    for channel in range(s.channels):
        mean = totals[channel] / s.positions
        means[channel] = mean * affine[channel] + affine[s.channels + channel]
        gates[channel] = expand_bias[channel]
    for unit in range(s.hidden):
        total = dot(squeeze + unit * s.channels, means, s.channels) + squeeze_bias[unit]
        hidden[unit] = 0 if total <= 0 else total
        add_scaled(gates, space + unit * pitch, hidden[unit], s.channels)
    for channel in range(0, s.channels, LANES):
        store(gates + channel, sigmoid(load(gates + channel, s.channels - channel)))
    return means, hidden, gates, hidden + s.hidden


@compiled
def _forward(
    start: int,
    stop: int,
    s: Shape,
    affine: Floats,
    moments: Doubles,
    squeeze: Floats,
    squeeze_bias: Floats,
    expand: Floats,
    expand_bias: Floats,
    space: ScratchFloats,
    gated: Floats,
) -> None:
    pad_columns(space, expand, s.channels, s.hidden)
    for pair in range(0, 2 * s.clips * s.channels, 2 * s.channels):
        _, _, gates, _ = _gate(
            s, affine + pair, moments + pair, squeeze, squeeze_bias, expand_bias, space
        )
        for row in (pair, pair + s.channels):
            for channel in range(s.channels):
                gated[row + channel] = affine[row + channel] * gates[channel]


@compiled
def _backward(
    start: int,
    stop: int,
    s: Shape,
    affine: Floats,
    moments: Doubles,
    squeeze: Floats,
    squeeze_bias: Floats,
    expand: Floats,
    expand_bias: Floats,
    space: ScratchFloats,
    grad: Floats,
    grad_affine: Floats,
    grad_moments: Doubles,
    grad_squeeze: Floats,
    grad_squeeze_bias: Floats,
    grad_expand: Floats,
    grad_expand_bias: Floats,
) -> None:
    pad_columns(space, expand, s.channels, s.hidden)
    for pair in range(0, 2 * s.clips * s.channels, 2 * s.channels):
        means, hidden, gates, grad_logits = _gate(
            s, affine + pair, moments + pair, squeeze, squeeze_bias, expand_bias, space
        )
        grad_means = grad_logits + s.channels
        for channel in range(s.channels):
            scale, shift = pair + channel, pair + s.channels + channel
            grad_gate = grad[scale] * affine[scale] + grad[shift] * affine[shift]
            grad_logits[channel] = grad_gate * gates[channel] * (1 - gates[channel])
            grad_expand_bias[channel] += grad_logits[channel]
        clear(grad_means, s.channels)
        for unit in range(s.hidden):
            if hidden[unit] != 0:
                add_scaled(grad_expand + unit * s.channels, grad_logits, hidden[unit], s.channels)
                slope = dot(space + unit * padded(s.channels), grad_logits, s.channels)
                grad_squeeze_bias[unit] += slope
                add_scaled(grad_squeeze + unit * s.channels, means, slope, s.channels)
                add_scaled(grad_means, squeeze + unit * s.channels, slope, s.channels)
        for channel in range(s.channels):
            scale, shift = pair + channel, pair + s.channels + channel
            per_position = grad_means[channel] / s.positions
            grad_affine[scale] = grad[scale] * gates[channel] + per_position * moments[scale]
            grad_affine[shift] = grad[shift] * gates[channel] + grad_means[channel]
            grad_moments[scale] = per_position * affine[scale]
