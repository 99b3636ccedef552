"""Products of small matrices that sit in the cache, and the layout of their right operand."""

from typing import Any

from viewaug.kernels.cpu.language import Features, Floats, Ints, compiled, inlined
from viewaug.kernels.cpu.pairs import add_products
from viewaug.kernels.cpu.prefetch import Prefetches, prefetch_part
from viewaug.kernels.cpu.vectors import (
    LANES,
    TILE,
    Vector,
    int_registers,
    interleave,
    keep_rolled,
    load,
    registers,
    spread,
    store,
)

_SHUFFLES = LANES.bit_length() - 1


@inlined
def padded(width: int) -> int:
    """The pitch of a padded row: a whole number of vectors."""
    return (width + LANES - 1) // LANES * LANES


@compiled
def pad_rows(target: Features, source: Features, height: int, width: int) -> None:
    """Copy a (height, width) matrix into padded rows."""
    for row in range(height):
        for column in range(0, width, LANES):
            values = load(source + (row * width + column), width - column)
            store(target + (row * padded(width) + column), values)


@compiled
def pad_columns(target: Floats, source: Floats, height: int, width: int) -> None:
    """Copy the transpose of a (height, width) matrix into padded rows."""
    block, mixed = registers(), registers()
    for top in range(0, height, LANES):
        for left in range(0, width, LANES):
            for row in range(LANES):
                count = width - left if top + row < height else 0
                block[row] = load(source + ((top + row) * width + left), count)
            for _ in range(_SHUFFLES):
                for row in range(LANES):
                    mixed[row] = interleave(block[row // 2], block[(row + LANES) // 2], row % 2)
                for row in range(LANES):
                    block[row] = mixed[row]
            for row in range(LANES):
                if left + row < width:
                    store(target + ((left + row) * padded(height) + top), block[row])


@compiled
def multiples(table: Ints, count: int, step: int) -> Ints:
    """Fill a table of offsets for `matmul`, and return it."""
    for index in range(count):
        table[index] = index * step
    return table


@compiled
def matmul(out: Features, *operands: Any) -> None:
    """`_multiply` in float32."""
    _multiply(False, out, *operands)


@compiled
def matmul_pairs(out: Features, *operands: Any) -> None:
    """`_multiply` where each element of both operands holds two steps of the sum, in bfloat16."""
    _multiply(True, out, *operands)


@inlined
def _multiply(
    paired: bool,
    out: Features,
    a: Floats,
    rows: Ints,
    columns: Ints,
    b: Floats,
    height: int,
    depth: int,
    width: int,
    accumulate: bool,
    prefetches: Prefetches,
) -> None:
    """Set, or add to, `out` (height, width) the product of A and padded `b` (depth, width).

    A[i, k] is `a[rows[i] + columns[k]]`: a matrix, its transpose, or the patches of an image.
    """
    step, steps = 0, (height + TILE - 1) // TILE * ((width + 2 * LANES - 1) // (2 * LANES))
    for top in range(0, height, TILE):
        last = min(TILE, height - top) - 1
        for left in range(0, width, 2 * LANES):
            prefetch_part(prefetches, step, steps)
            step += 1
            operands = (out + (top * width + left), a, rows + top, columns, b + left)
            if width - left > LANES:
                _tile(*operands, last, depth, width, width - left, accumulate, True, paired)
            else:
                _tile(*operands, last, depth, width, width - left, accumulate, False, paired)


@inlined
def _tile(
    out: Features,
    a: Floats,
    rows: Ints,
    columns: Ints,
    b: Floats,
    last: int,
    depth: int,
    width: int,
    count: int,
    accumulate: bool,
    wide: bool,
    paired: bool,
) -> None:
    """`TILE` rows by one vector, or two if `wide`. Rows past `last` repeat it."""
    left, right, starts = registers(), registers(), int_registers()
    for row in range(TILE):
        left[row] = right[row] = spread(0)
        starts[row] = rows[min(row, last)]
    pitch = padded(width)
    for k in range(depth):
        keep_rolled()
        column, b_left = a + columns[k], load(b + k * pitch)
        b_right = load(b + (k * pitch + LANES)) if wide else b_left
        for row in range(TILE):
            value = spread(column[starts[row]])
            left[row] = _add_product(left[row], value, b_left, paired)
            right[row] = _add_product(right[row], value, b_right, paired)
    for row in range(TILE):
        if row <= last:
            target = out + row * width
            if accumulate:
                left[row] += load(target, count)
            store(target, left[row], count)
            if wide:
                if accumulate:
                    right[row] += load(target + LANES, count - LANES)
                store(target + LANES, right[row], count - LANES)


@inlined
def _add_product(total: Vector, a: Vector, b: Vector, paired: bool) -> Vector:
    return add_products(total, a, b) if paired else total + a * b
