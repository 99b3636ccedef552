"""A type for a register of floats, and the few instructions that the kernels need.

The vectors are LLVM's own, so one source serves AVX-512, AVX2 and NEON. Numba's auto-vectoriser
cannot do this job: X3D's 54 or 108 channels leave it a scalar tail in every row.
"""

from typing import Any

from llvmlite import ir

from viewaug.kernels.cpu import processor
from viewaug.kernels.cpu.language import instruction

_AVX512 = processor.has("avx512f")

LANES = 16 if _AVX512 else 8
"""Floats in a vector. On NEON a vector is two of its 32 registers, which makes it AVX2's twin."""
TILE = 8 if _AVX512 else 6
"""Rows computed at once: two tiles of vectors and their operands fit in the registers."""

Vector = Any
"""In annotations: `LANES` floats. Supports + - * / with vectors and numbers."""

FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_INT = ir.IntType(32)


def _variable(builder: ir.IRBuilder, count: int = 1) -> ir.Value:
    """Room for vectors, at the function's start, from where LLVM moves them into registers."""
    with builder.goto_entry_block():
        return builder.alloca(FLOATS, count)


def _repeat(builder: ir.IRBuilder, scalar: ir.Value, kind: ir.VectorType) -> ir.Value:
    first = builder.insert_element(kind(None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def as_vector(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if value.type == FLOATS:
        return value
    if isinstance(value.type, ir.IntType):
        value = builder.sitofp(value, ir.FloatType())
    return _repeat(builder, builder.fptrunc(value, ir.FloatType()), FLOATS)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, operands)


def _first_lanes(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    limit = _repeat(builder, builder.trunc(count, _INT), _INTS)
    return builder.icmp_signed("<", _INTS(list(range(LANES))), limit)


def _fills_vector(builder: ir.IRBuilder, count: ir.Value | None) -> ir.Value:
    """Whether to move a whole vector. Masks are free on AVX-512, and worth a branch elsewhere."""
    if count is None or _AVX512:
        return ir.IntType(1)(count is None)
    return builder.icmp_signed(">=", count, count.type(LANES))


@instruction("vector")
def load(builder: ir.IRBuilder, pointer: ir.Value, count: ir.Value | None = None) -> ir.Value:
    """`load(pointer, count=LANES)`: lanes from `count` on are zero, and touch no memory."""
    address = builder.bitcast(pointer, FLOATS.as_pointer())
    result = _variable(builder)
    with builder.if_else(_fills_vector(builder, count)) as (whole, part):
        with whole:
            builder.store(builder.load(address, align=4), result)
        with part:
            if count is not None:
                operands = address, _INT(4), _first_lanes(builder, count), FLOATS(None)
                name = f"llvm.masked.load.v{LANES}f32.p0"
                builder.store(_call(builder, name, FLOATS, *operands), result)
    return builder.load(result)


@instruction("nothing")
def store(
    builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value, count: ir.Value | None = None
) -> None:
    """`store(pointer, vector, count=LANES)`: write the first `count` lanes."""
    address = builder.bitcast(pointer, FLOATS.as_pointer())
    with builder.if_else(_fills_vector(builder, count)) as (whole, part):
        with whole:
            builder.store(value, address, align=4)
        with part:
            if count is not None:
                operands = value, address, _INT(4), _first_lanes(builder, count)
                _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *operands)


@instruction("nothing")
def prefetch(builder: ir.IRBuilder, pointer: ir.Value) -> None:
    """`prefetch(pointer)`: start moving its line into the second-level cache. It never faults."""
    read, second_level, data = map(_INT, (0, 2, 1))
    address = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, second_level, data)


@instruction("vector")
def spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """`spread(number)`: the number in every lane."""
    return as_vector(builder, number)


@instruction("float")
def lane(builder: ir.IRBuilder, value: ir.Value, index: ir.Value) -> ir.Value:
    """`lane(vector, index)`: one of its floats."""
    return builder.extract_element(value, index)


@instruction("vector")
def if_at_most(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
    """`if_at_most(x, limit, then, otherwise)`, lane by lane. NaN takes `otherwise`."""
    x, limit, then, otherwise = (as_vector(builder, operand) for operand in operands)
    return builder.select(builder.fcmp_ordered("<=", x, limit), then, otherwise)


@instruction("vector")
def as_exponent(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """`as_exponent(vector)`: the floats whose exponent fields are the low bits of these."""
    return builder.bitcast(builder.shl(builder.bitcast(value, _INTS), _INTS([23] * LANES)), FLOATS)


@instruction("vector")
def interleave(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, half: ir.Value) -> ir.Value:
    """`interleave(a, b, half)`: a0 b0 a1 b1 ..., from their first (0) or second (1) halves."""
    order = [index // 2 + index % 2 * LANES for index in range(LANES)]
    low = builder.shuffle_vector(a, b, _INTS(order))
    high = builder.shuffle_vector(a, b, _INTS([index + LANES // 2 for index in order]))
    return builder.select(builder.icmp_signed("!=", half, half.type(0)), high, low)


@instruction("vectors")
def registers(builder: ir.IRBuilder) -> ir.Value:
    """`registers()`: an array of `LANES` vectors, kept in registers if its loops unroll."""
    return _variable(builder, LANES)
