"""The peak memory of a whole process that trains X3D, beside one that trains pytorchvideo's."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.commands import python
from benchmarks.harness import Row
from benchmarks.x3d_step import PUBLISHED
from viewaug.kernels.trust import check

PRECISIONS = "float32", "bfloat16"
"""The second runs on any CPU, and is the default on those that have it."""


def rows(data: Path | None) -> Iterator[Row]:
    for group in "x3d", "x3d in bfloat16":
        check(group, gradients=True)  # Only the very first process compiles.
    for work in PUBLISHED:
        runs = ["stock", work.size], *(["ours", work.size, each] for each in PRECISIONS)
        with ThreadPoolExecutor(2) as pool:  # Nothing is timed.
            stock, *own = pool.map(_megabytes, runs)
        for precision, ours in zip(PRECISIONS, own, strict=True):
            title = f"Peak memory of training in {precision}, whole process, {work}"
            yield Row(title, ours, "stock pytorchvideo", stock, "MB", f"{ours / stock:.2f} of it")


def _megabytes(arguments: list[str]) -> float:
    return python("-m", "benchmarks.x3d_step", *arguments).megabytes
