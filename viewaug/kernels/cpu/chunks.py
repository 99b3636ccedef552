"""How 1x1x1 convolutions divide their work: into chunks of rows that stay in the cache."""

import functools
from typing import NamedTuple

import torch

from viewaug.kernels.cpu.language import inlined
from viewaug.kernels.cpu.vectors import TILE

CHUNK = 96
"""The most rows in a task; a multiple of every `TILE`."""


class Shape(NamedTuple):
    rows: int  # of one clip
    inputs: int
    outputs: int


@inlined
def _chunk_rows(rows: int) -> int:
    """Whole tiles, in an even number of equal chunks, so that even one clip shares out well."""
    parts = 1 if rows <= CHUNK else (rows + 2 * CHUNK - 1) // (2 * CHUNK) * 2
    return (rows + parts * TILE - 1) // (parts * TILE) * TILE


@inlined
def chunks(rows: int) -> int:
    """The tasks in one clip."""
    return (rows - 1) // _chunk_rows(rows) + 1


@inlined
def chunk_of(task: int, rows: int) -> tuple[int, int, int]:
    """A task's clip, its first row in the batch, and its number of rows."""
    clip, first = task // chunks(rows), task % chunks(rows) * _chunk_rows(rows)
    return clip, clip * rows + first, min(_chunk_rows(rows), rows - first)


@functools.lru_cache(maxsize=256)
def plan(x: torch.Size, weight: torch.Size) -> tuple[Shape, int]:
    """The shape and the number of tasks."""
    clips, frames, height, width, inputs = x
    if weight[1:] != (inputs, 1, 1, 1):
        raise ValueError(f"Weights {tuple(weight)} do not fit {inputs} channels.")
    shape = Shape(frames * height * width, inputs, weight[0])
    return shape, clips * chunks(shape.rows)
