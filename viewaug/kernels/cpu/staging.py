"""The work that rides along with a convolution while its rows are in the cache.

Before it, the previous BatchNorm and activation; after it, the moments for the next BatchNorm;
and the gradients of both. Rows are (count, channels). `affine` and `moments` are one clip's:
(2, channels). Staged rows are padded to whole vectors, and the vector that starts at a channel
lies at `row * steps[0] + channel * steps[1]`.
"""

import math

from viewaug.kernels.activation import RELU, SWISH
from viewaug.kernels.cpu.language import Doubles, Features, Floats, compiled, inlined
from viewaug.kernels.cpu.vectors import (
    LANES,
    Vector,
    add_wide,
    as_exponent,
    if_at_most,
    load,
    spread,
    store,
    widen,
)

RAW = -1
"""In place of an activation: the input is used as it is, and there is no `affine` to read."""

_ROUNDER = 1.5 * 2**23 + 127  # Adding it rounds to an integer, and adds float32's exponent bias.
_LOG2_E = math.log2(math.e)
# 2^f on [-0.5, 0.5] within 2e-7, highest power first.
_EXP2 = (0.0013266971, 0.0096754597, 0.0555074262, 0.2402212175, 0.6931469492, 1.0000000710)


@inlined
def sigmoid(x: Vector) -> Vector:
    return 1 / (exp2(x * -_LOG2_E) + 1)


@inlined
def exp2(power: Vector) -> Vector:
    # Beyond 2^64 a sigmoid is 0 or 1 to rounding, and later products would turn denormal.
    power = if_at_most(power, -64, -64, if_at_most(64, power, 64, power))
    rounded = power + _ROUNDER
    fraction = power - (rounded - _ROUNDER)
    series = spread(_EXP2[0])
    for coefficient in _EXP2[1:]:
        series = series * fraction + coefficient
    return series * as_exponent(rounded)


@inlined
def activated(x: Vector, activation: int) -> Vector:
    """The activation of `x`."""
    if activation == RELU:
        return if_at_most(x, 0, 0, x)
    if activation == SWISH:
        return x * sigmoid(x)
    return x


@inlined
def through_activation(grad: Vector, x: Vector, activation: int) -> Vector:
    """The gradient of `x`, given that of its activation."""
    if activation == RELU:
        return if_at_most(x, 0, 0, grad)
    if activation == SWISH:
        gate = sigmoid(x)
        return grad * gate * (x * (1 - gate) + 1)
    return grad


@inlined
def load_pair(pair: Floats, channel: int, channels: int) -> tuple[Vector, Vector]:
    """A vector from each row of a (2, channels) array."""
    rest = channels - channel
    return load(pair + channel, rest), load(pair + (channels + channel), rest)


@inlined
def load_affine(
    affine: Floats, channel: int, channels: int, activation: int
) -> tuple[Vector, Vector]:
    """A vector of scales and one of shifts."""
    if activation == RAW:
        return spread(1), spread(0)
    return load_pair(affine, channel, channels)


@inlined
def add_pair(pair: Floats, channel: int, channels: int, first: Vector, second: Vector) -> None:
    """Add a vector to each row of a (2, channels) array."""
    old_first, old_second = load_pair(pair, channel, channels)
    store(pair + channel, old_first + first, channels - channel)
    store(pair + (channels + channel), old_second + second, channels - channel)


@compiled
def stage_input(
    staged: Features,
    steps: tuple[int, int],
    x: Features,
    count: int,
    channels: int,
    affine: Floats,
    activation: int,
) -> None:
    """Stage `activation(x * scale + shift)`."""
    for channel in range(0, channels, LANES):
        scale, shift = load_affine(affine, channel, channels, activation)
        for row in range(count):
            value = load(x + (row * channels + channel), channels - channel)
            value = activated(value * scale + shift, activation)
            store(staged + (row * steps[0] + channel * steps[1]), value)


@compiled
def unstage_input(
    grad: Features,
    x: Features,
    count: int,
    channels: int,
    affine: Floats,
    activation: int,
    grad_affine: Floats,
) -> None:
    """Turn the gradient of the staged input into that of `x`, in place; add to `grad_affine`."""
    if activation == RAW:
        return
    for channel in range(0, channels, LANES):
        rest = channels - channel
        scale, shift = load_pair(affine, channel, channels)
        grad_scale = grad_shift = spread(0)
        for row in range(count):
            at = row * channels + channel
            value = load(x + at, rest)
            slope = through_activation(load(grad + at, rest), value * scale + shift, activation)
            grad_scale += slope * value
            grad_shift += slope
            store(grad + at, slope * scale, rest)
        add_pair(grad_affine, channel, channels, grad_scale, grad_shift)


@compiled
def add_moments(moments: Doubles, y: Features, count: int, channels: int) -> None:
    """Add each channel's sum and sum of squares.

    They are taken about the first row and moved to zero in float64, so that a mean far above the
    deviation does not swamp the variance.
    """
    for channel in range(0, channels, LANES):
        rest = channels - channel
        origin = load(y + channel, rest)
        total = squares = spread(0)
        # Pairs of rows halve the chain of additions. An odd first row would add nothing.
        for row in range(count % 2, count, 2):
            upper = load(y + (row * channels + channel), rest) - origin
            lower = load(y + ((row + 1) * channels + channel), rest) - origin
            total += upper + lower
            squares += upper * upper + lower * lower
        start, moved = widen(origin), widen(total)
        add_wide(moments + channel, moved + count * start, rest)
        add_wide(
            moments + (channels + channel), squares + start * (2 * moved + count * start), rest
        )


@compiled
def stage_gradient(
    staged: Floats,
    steps: tuple[int, int],
    grad: Features,
    y: Features,
    count: int,
    channels: int,
    grad_moments: Doubles,
) -> None:
    """Stage the whole gradient of `y`: its own, and what flows back through its moments."""
    for channel in range(0, channels, LANES):
        rest = channels - channel
        grad_total, grad_squares = load_pair(grad_moments, channel, channels)
        for row in range(count):
            at = row * channels + channel
            whole = load(y + at, rest) * (2 * grad_squares) + grad_total + load(grad + at, rest)
            store(staged + (row * steps[0] + channel * steps[1]), whole)
