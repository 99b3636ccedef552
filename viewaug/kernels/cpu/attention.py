"""Attention over a few hundred tokens, one head at a time, with its scores kept in the cache."""

import math

import torch
from torch import Tensor

from viewaug.kernels.cpu.language import Floats, ScratchFloats, ScratchInts, compiled, inlined
from viewaug.kernels.cpu.launch import launch
from viewaug.kernels.cpu.matmul import matmul, multiples, pad_columns, padded
from viewaug.kernels.cpu.staging import exp2
from viewaug.kernels.cpu.vectors import LANES, TILE, if_at_most, lane, load, spread, store

_BLOCK = 3 * TILE
"""Queries at a time."""


def attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int) -> Tensor:
    """See `attend_reference`."""
    (batch, asking, width), known = queries.shape, keys.shape[1]
    inputs = [each.float().contiguous() for each in (queries, keys, values)]
    out, depth = torch.empty_like(inputs[0]), width // heads
    scale = math.log2(math.e) / math.sqrt(depth)
    matrix, longest = padded(known) * padded(depth), max(known, depth)
    scratch = matrix, matrix, _BLOCK * padded(known), _BLOCK * depth, _BLOCK, longest
    launch(_attend, batch * heads, heads, asking, known, depth, scale, *inputs, out, *scratch)
    return out


@compiled
def _attend(
    start: int,
    stop: int,
    heads: int,
    asking: int,
    known: int,
    depth: int,
    scale: float,
    queries: Floats,
    keys: Floats,
    values: Floats,
    out: Floats,
    across: ScratchFloats,
    down: ScratchFloats,
    scores: ScratchFloats,
    mixed: ScratchFloats,
    rows: ScratchInts,
    columns: ScratchInts,
) -> None:
    width, pitch, nothing = heads * depth, padded(known), ((out, 0),)
    multiples(columns, max(known, depth), 1)
    for task in range(start, stop):
        item, first = task // heads, task % heads * depth
        _copy(down, depth, keys + (item * known * width + first), width, known, depth)
        pad_columns(across, down, known, depth)
        _copy(down, padded(depth), values + (item * known * width + first), width, known, depth)
        for top in range(0, asking, _BLOCK):
            count, at = min(_BLOCK, asking - top), (item * asking + top) * width + first
            multiples(rows, count, width)
            matmul(scores, queries + at, rows, columns, across, count, depth, pitch, False, nothing)
            for row in range(count):
                _softmax(scores + row * pitch, known, scale)
            multiples(rows, count, pitch)
            matmul(mixed, scores, rows, columns, down, count, known, depth, False, nothing)
            _copy(out + at, width, mixed, depth, count, depth)


@inlined
def _copy(target: Floats, pitch: int, source: Floats, step: int, height: int, width: int) -> None:
    for row in range(height):
        for at in range(0, width, LANES):
            values = load(source + (row * step + at), width - at)
            store(target + (row * pitch + at), values, width - at)


@inlined
def _softmax(row: Floats, count: int, scale: float) -> None:
    """In place, on a padded row, with `2 ** (scale * row)` for the exponential."""
    for at in range(count, padded(count)):
        row[at] = -math.inf
    high, totals = load(row), spread(0)
    for at in range(LANES, count, LANES):
        high = if_at_most(load(row + at), high, high, load(row + at))
    highest = lane(high, 0)
    for at in range(1, LANES):
        highest = max(highest, lane(high, at))
    for at in range(0, count, LANES):
        weights = exp2((load(row + at) - highest) * scale)
        store(row + at, weights)
        totals += weights
    total = lane(totals, 0)
    for at in range(1, LANES):
        total += lane(totals, at)
    for at in range(0, count, LANES):
        store(row + at, load(row + at) * (1 / total))
