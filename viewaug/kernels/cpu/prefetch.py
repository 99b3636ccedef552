"""Fetching a worker's next task from memory while it computes the present one.

Kernels read and write memory in bursts between spells of arithmetic, which the processor's own
prefetcher does not bridge.
"""

from viewaug.kernels.cpu.language import Floats, inlined
from viewaug.kernels.cpu.vectors import prefetch

Prefetches = tuple[tuple[Floats, int], ...]
"""Stretches of memory that are needed next: where each starts, and how many floats it has."""

_LINE = 16


@inlined
def prefetch_part(prefetches: Prefetches, first: int, last: int, whole: int) -> None:
    """Fetch the part of each stretch from `first / whole` to `last / whole`."""
    for start, count in prefetches:
        lines = count / (_LINE * whole)
        for line in range(int(first * lines), int(last * lines)):
            prefetch(start + line * _LINE)


@inlined
def following(start: Floats, count: int) -> tuple[Floats, int]:
    """The stretch that comes after these `count` floats, and is as long."""
    return start + count, count
