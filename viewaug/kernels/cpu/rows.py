"""Arithmetic on single rows of floats."""

from viewaug.kernels.cpu.language import Floats, compiled, inlined
from viewaug.kernels.cpu.vectors import LANES, lane, load, spread, store


@compiled
def clear(target: Floats, count: int) -> None:
    for index in range(count):
        target[index] = 0


@inlined
def add_scaled(target: Floats, source: Floats, factor: float, count: int) -> None:
    for at in range(0, count, LANES):
        rest = count - at
        store(target + at, load(target + at, rest) + load(source + at, rest) * factor, rest)


@inlined
def dot(left: Floats, right: Floats, count: int) -> float:
    products = spread(0)
    for at in range(0, count, LANES):
        products += load(left + at, count - at) * load(right + at, count - at)
    total = lane(products, 0)
    for index in range(1, LANES):
        total += lane(products, index)
    return total
