"""The peak memory of a whole process that trains X3D, beside one that trains pytorchvideo's."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import python
from benchmarks.harness import Row
from benchmarks.x3d_step import PUBLISHED
from viewaug.kernels.trust import check


def rows(data: Path | None) -> Iterator[Row]:
    for group in "x3d", "x3d in bfloat16":
        check(group, gradients=True)  # Only the very first process compiles.
    for work in PUBLISHED:
        stock = _megabytes("stock", work.size)
        for precision in "bfloat16", "float32":
            ours = _megabytes("ours", work.size, precision)
            title = f"Peak memory of training in {precision}, whole process, {work}"
            yield Row(title, ours, "stock pytorchvideo", stock, "MB", f"{ours / stock:.2f} of it")


def _megabytes(*arguments: str) -> float:
    return python("-m", "benchmarks.x3d_step", *arguments).megabytes
