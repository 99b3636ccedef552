"""Rows of floats to bytes for an 8-bit product, and its results back to floats."""

import torch
from llvmlite import ir
from torch import Tensor

from viewaug.kernels.cpu.language import (
    Bytes,
    Floats,
    ScratchFloats,
    compiled,
    inlined,
    instruction,
)
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.vectors import LANES, if_at_most, lane, load, spread, store


def to_bytes(
    rows: Tensor, gain: Tensor, offset: Tensor, zero: int, most: int, mixed: int
) -> tuple[Tensor, Tensor]:
    """See `to_bytes_reference`."""
    count, width = rows.shape
    whole, steps = torch.empty(count, width, dtype=torch.uint8), torch.empty(count)
    launch(
        _to_bytes,
        count,
        width,
        mixed,
        rows.float().contiguous(),
        gain,
        offset,
        zero,
        most,
        whole,
        steps,
        width,
    )
    return whole, steps


def rescale_(products: Tensor, steps: Tensor, bias: Tensor) -> Tensor:
    """As `rescale_reference`, in place."""
    launch(_rescale, *products.shape, products, steps, bias)
    return products


@compiled
def _to_bytes(
    start: int,
    stop: int,
    width: int,
    mixed: int,
    rows: Floats,
    gain: Floats,
    offset: Floats,
    zero: int,
    most: int,
    whole: Bytes,
    steps: Floats,
    row: ScratchFloats,
) -> None:
    for number in range(start, stop):
        for at in range(0, width, LANES):
            rest = width - at
            values = load(rows + number * width + at, rest)
            store(row + at, values * load(gain + at, rest) + load(offset + at, rest), rest)
        _turn(row, width, mixed)
        step = _largest(row, width) / most
        steps[number], inverse = step, spread(1 / step)
        for at in range(0, width, LANES):
            # A cast rounds towards zero, so it is given positive numbers. A byte drops the 256.
            raised = load(row + at, width - at) * inverse + (zero + 256.5)
            if at + LANES <= width:
                _store_bytes(whole + number * width + at, raised)
            else:
                for index in range(width - at):
                    whole[number * width + at + index] = int(lane(raised, index))


@inlined
def _turn(row: Floats, width: int, mixed: int) -> None:
    length = width
    while width < mixed * length and length % 4 == 0:
        gap = length // 4
        for first in range(0, width, length):
            for at in range(0, gap, LANES):
                place, rest = row + first + at, gap - at
                a, b = load(place, rest), load(place + gap, rest)
                c, d = load(place + 2 * gap, rest), load(place + 3 * gap, rest)
                half = (a + b + c + d) * 0.5
                store(place, half - a, rest)
                store(place + gap, half - b, rest)
                store(place + 2 * gap, half - c, rest)
                store(place + 3 * gap, half - d, rest)
        length = gap


@inlined
def _largest(row: Floats, width: int) -> float:
    high = low = spread(0)
    for at in range(0, width, LANES):
        values = load(row + at, width - at)
        high, low = if_at_most(values, high, high, values), if_at_most(low, values, low, values)
    largest = 1e-12
    for index in range(LANES):
        largest = max(largest, lane(high, index), -lane(low, index))
    return largest


@instruction("nothing")
def _store_bytes(builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value) -> None:
    """`_store_bytes(pointer, vector)`: the low byte of each lane's whole part."""
    ints, small = (ir.VectorType(ir.IntType(bits), LANES) for bits in (32, 8))
    whole = builder.trunc(builder.fptosi(value, ints), small)
    builder.store(whole, builder.bitcast(pointer, small.as_pointer()), align=1)


@compiled
def _rescale(
    start: int, stop: int, width: int, products: Floats, steps: Floats, bias: Floats
) -> None:
    for number in range(start, stop):
        for at in range(0, width, LANES):
            place, rest = products + number * width + at, width - at
            store(place, load(place, rest) * steps[number] + load(bias + at, rest), rest)
