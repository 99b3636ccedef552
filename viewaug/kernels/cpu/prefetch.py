"""Fetching a worker's next task from memory while it computes the present one.

Kernels read and write memory in bursts between spells of arithmetic, which the processor's own
prefetcher does not bridge.
"""

from viewaug.kernels.cpu.language import Features, inlined
from viewaug.kernels.cpu.vectors import itemsize, keep_rolled, prefetch

Prefetches = tuple[tuple[Features, int], ...]
"""Stretches of memory that are needed next: where each starts, and how many numbers it has."""

_LINE = 64


@inlined
def prefetch_part(prefetches: Prefetches, step: int, steps: int) -> None:
    """Fetch one of `steps` parts of each stretch. Each has as many lines, which is predictable."""
    for start, count in prefetches:
        share, per_line = count / steps, _LINE // itemsize(start)
        first = start + int(step * share)
        for line in range(int(share / per_line) + 1):
            keep_rolled()
            prefetch(first + line * per_line)


@inlined
def following(start: Features, count: int) -> tuple[Features, int]:
    """The stretch that comes after these `count` numbers, and is as long."""
    return start + count, count
