"""The kernels of `pointwise` for bfloat16 features. Products are of pairs, and sums in float32.

The two numbers of a pair are neighbours in the sum: channels for an output or an input's gradient,
and rows for the weights' gradient.
"""

from viewaug.kernels.cpu.chunks import CHUNK, Shape, chunk_of
from viewaug.kernels.cpu.language import (
    Doubles,
    DoubleSums,
    Features,
    Floats,
    FloatSums,
    ScratchFloats,
    ScratchInts,
    compiled,
)
from viewaug.kernels.cpu.matmul import matmul_pairs, multiples, pad_columns, pad_rows, padded
from viewaug.kernels.cpu.pairs import as_halves, as_pairs, pair
from viewaug.kernels.cpu.prefetch import following
from viewaug.kernels.cpu.staging import (
    RAW,
    activated,
    add_moments,
    load_affine,
    load_pair,
    stage_input,
    unstage_input,
)
from viewaug.kernels.cpu.vectors import LANES, load, spread, store


def room(shape: Shape) -> tuple[int, int]:
    """Lengths of `space` and `tables` that serve either kernel."""
    inputs, outputs = padded(shape.inputs), padded(shape.outputs)
    return inputs * outputs + CHUNK * (inputs + outputs), 2 * CHUNK + inputs + outputs


@compiled
def forward(
    start: int,
    stop: int,
    shape: Shape,
    x: Features,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Features,
    moments: DoubleSums,
    space: ScratchFloats,
    tables: ScratchInts,
) -> None:
    rows, inputs, outputs = shape
    pitch, depth = padded(inputs) // 2, (inputs + 1) // 2
    matrix, staged = space, as_halves(space + pitch * padded(outputs))
    pad_rows(staged, weight, outputs, inputs)
    pad_columns(matrix, as_pairs(staged), outputs, pitch)
    in_place = activation == RAW and inputs % 2 == 0
    by_row = multiples(tables, CHUNK, depth if in_place else pitch)
    in_order = multiples(tables + CHUNK, depth, 1)
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        source, target = x + first * inputs, y + first * outputs
        ahead = following(source, count * inputs), following(target, count * outputs)
        if not in_place:
            own = affine + clip * 2 * inputs
            stage_input(staged, (padded(inputs), 1), source, count, inputs, own, activation)
        a = as_pairs(source if in_place else staged)
        matmul_pairs(target, a, by_row, in_order, matrix, count, depth, outputs, False, ahead)
        add_moments(moments + clip * 2 * outputs, target, count, outputs)


@compiled
def backward(
    start: int,
    stop: int,
    shape: Shape,
    x: Features,
    affine: Floats,
    activation: int,
    weight: Floats,
    y: Features,
    grad: Features,
    grad_moments: Doubles,
    grad_x: Features,
    grad_affine: FloatSums,
    grad_weight: FloatSums,
    space: ScratchFloats,
    tables: ScratchInts,
) -> None:
    rows, inputs, outputs = shape
    depth, half = (outputs + 1) // 2, CHUNK // 2
    matrix, staged = space, space + depth * padded(inputs)
    slopes = staged + half * padded(inputs)
    stacked = slopes + half * padded(outputs)
    _stack_input(matrix, weight, outputs, inputs, affine, RAW)
    by_row = multiples(tables, CHUNK, padded(outputs) // 2)
    by_two_rows = multiples(tables + CHUNK, half, padded(outputs))
    in_order = multiples(tables + 2 * CHUNK, outputs, 1)
    for task in range(start, stop):
        clip, first, count = chunk_of(task, rows)
        at, own = first * outputs, grad_moments + clip * 2 * outputs
        _stage_slopes(as_halves(slopes), stacked, grad + at, y + at, count, outputs, own)
        ahead = following(grad + at, count * outputs), following(y + at, count * outputs)
        at, own = first * inputs, affine + clip * 2 * inputs
        _stack_input(staged, x + at, count, inputs, own, activation)
        operands = stacked, in_order, by_two_rows, staged
        matmul_pairs(grad_weight, *operands, outputs, (count + 1) // 2, inputs, True, ahead)
        target = grad_x + at
        ahead = following(x + at, count * inputs), following(target, count * inputs)
        matmul_pairs(target, slopes, by_row, in_order, matrix, count, depth, inputs, False, ahead)
        grad_own = grad_affine + clip * 2 * inputs
        unstage_input(target, x + at, count, inputs, own, activation, grad_own)


@compiled
def _stack_input(
    stacked: Floats, x: Features, count: int, channels: int, affine: Floats, activation: int
) -> None:
    """As `stage_input`, with each even row paired with the next, or the last with zeros."""
    for channel in range(0, channels, LANES):
        rest = channels - channel
        scale, shift = load_affine(affine, channel, channels, activation)
        for row in range(0, count, 2):
            at, lower = row * channels + channel, spread(0)
            upper = activated(load(x + at, rest) * scale + shift, activation)
            if row + 1 < count:
                lower = activated(load(x + (at + channels), rest) * scale + shift, activation)
            store(stacked + (row // 2 * padded(channels) + channel), pair(upper, lower))


@compiled
def _stage_slopes(
    staged: Features,
    stacked: Floats,
    grad: Features,
    y: Features,
    count: int,
    channels: int,
    grad_moments: Doubles,
) -> None:
    """As `stage_gradient`, both in plain rows and stacked."""
    for channel in range(0, channels, LANES):
        rest, pitch = channels - channel, padded(channels)
        shift, scale = load_pair(grad_moments, channel, channels)
        for row in range(0, count, 2):
            at, lower = row * channels + channel, spread(0)
            upper = load(y + at, rest) * (2 * scale) + shift + load(grad + at, rest)
            if row + 1 < count:
                at += channels
                lower = load(y + at, rest) * (2 * scale) + shift + load(grad + at, rest)
            store(staged + (row * pitch + channel), upper)
            store(staged + ((row + 1) * pitch + channel), lower)
            store(stacked + (row // 2 * pitch + channel), pair(upper, lower))
