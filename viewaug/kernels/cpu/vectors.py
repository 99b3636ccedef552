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
INTS = ir.VectorType(ir.IntType(32), LANES)
DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
HALVES = ir.VectorType(ir.IntType(16), LANES)
"""The bits of bfloat16."""
_INT = ir.IntType(32)
_ELEMENTS = {HALVES.element: ("i16", 2), FLOATS.element: ("f32", 4), DOUBLES.element: ("f64", 8)}


def _variable(builder: ir.IRBuilder, kind: ir.Type, count: int = 1) -> ir.Value:
    """Room for vectors, at the function's start, from where LLVM moves them into registers."""
    with builder.goto_entry_block():
        return builder.alloca(kind, count)


def _repeat(builder: ir.IRBuilder, scalar: ir.Value, kind: ir.VectorType) -> ir.Value:
    first = builder.insert_element(kind(None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, INTS(None))


def as_vector(builder: ir.IRBuilder, value: ir.Value, kind: ir.VectorType = FLOATS) -> ir.Value:
    """A number in every lane; or a vector, widened if need be."""
    if isinstance(value.type, ir.VectorType):
        return builder.fpext(value, kind)
    if isinstance(value.type, ir.IntType):
        value = builder.sitofp(value, ir.DoubleType())
    return _repeat(
        builder, builder.fptrunc(builder.fpext(value, DOUBLES.element), kind.element), kind
    )


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, operands)


def _first_lanes(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    limit = _repeat(builder, builder.trunc(count, _INT), INTS)
    return builder.icmp_signed("<", INTS(list(range(LANES))), limit)


def _fills_vector(builder: ir.IRBuilder, count: ir.Value | None) -> ir.Value:
    """Whether to move a whole vector. Masks are free on AVX-512, and worth a branch elsewhere."""
    if count is None or _AVX512:
        return ir.IntType(1)(count is None)
    return builder.icmp_signed(">=", count, count.type(LANES))


def _read(builder: ir.IRBuilder, pointer: ir.Value, count: ir.Value | None) -> ir.Value:
    kind = ir.VectorType(pointer.type.pointee, LANES)
    address, (name, size) = builder.bitcast(pointer, kind.as_pointer()), _ELEMENTS[kind.element]
    result = _variable(builder, kind)
    with builder.if_else(_fills_vector(builder, count)) as (whole, part):
        with whole:
            builder.store(builder.load(address, align=size), result)
        with part:
            if count is not None:
                operands = address, _INT(size), _first_lanes(builder, count), kind(None)
                masked = call(builder, f"llvm.masked.load.v{LANES}{name}.p0", kind, *operands)
                builder.store(masked, result)
    return builder.load(result)


def _write(
    builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value, count: ir.Value | None
) -> None:
    address = builder.bitcast(pointer, value.type.as_pointer())
    name, size = _ELEMENTS[value.type.element]
    with builder.if_else(_fills_vector(builder, count)) as (whole, part):
        with whole:
            builder.store(value, address, align=size)
        with part:
            if count is not None:
                operands = value, address, _INT(size), _first_lanes(builder, count)
                call(builder, f"llvm.masked.store.v{LANES}{name}.p0", ir.VoidType(), *operands)


def to_bfloat16(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """The nearest, or of two the even one."""
    if processor.has("avx512bf16"):
        return call(builder, "llvm.x86.avx512bf16.cvtneps2bf16.512", HALVES, value)
    bits = builder.bitcast(value, INTS)
    odd = builder.and_(builder.lshr(bits, INTS(16)), INTS(1))
    rounded = builder.lshr(builder.add(bits, builder.add(odd, INTS(0x7FFF))), INTS(16))
    is_nan = builder.fcmp_unordered("uno", value, value)
    return builder.trunc(builder.select(is_nan, INTS(0x7FC0), rounded), HALVES)


@instruction("vector")
def load(builder: ir.IRBuilder, pointer: ir.Value, count: ir.Value | None = None) -> ir.Value:
    """`load(pointer, count=LANES)`: lanes from `count` on are zero, and touch no memory."""
    value = _read(builder, pointer, count)
    if value.type == HALVES:  # A bfloat16 is the upper half of a float32.
        return builder.bitcast(builder.shl(builder.zext(value, INTS), INTS(16)), FLOATS)
    return builder.fptrunc(value, FLOATS)


@instruction("nothing")
def store(
    builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value, count: ir.Value | None = None
) -> None:
    """`store(pointer, vector, count=LANES)`: write the first `count` lanes."""
    halved = pointer.type.pointee == HALVES.element
    _write(builder, pointer, to_bfloat16(builder, value) if halved else value, count)


@instruction("wide vector")
def widen(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """`widen(vector)`: in float64, as is all arithmetic with it."""
    return builder.fpext(value, DOUBLES)


@instruction("nothing")
def add_wide(builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value, count: ir.Value) -> None:
    """`add_wide(pointer, wide vector, count)`: add to `count` numbers in float64."""
    _write(builder, pointer, builder.fadd(_read(builder, pointer, count), value), count)


@instruction("int")
def itemsize(_builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """`itemsize(pointer)`: the bytes in each of its numbers."""
    return ir.IntType(64)(_ELEMENTS[pointer.type.pointee][1])


@instruction("nothing")
def prefetch(builder: ir.IRBuilder, pointer: ir.Value) -> None:
    """`prefetch(pointer)`: start moving its line into the second-level cache. It never faults."""
    read, second_level, data = map(_INT, (0, 2, 1))
    address = builder.bitcast(pointer, ir.IntType(8).as_pointer())
    call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, second_level, data)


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
    return builder.bitcast(builder.shl(builder.bitcast(value, INTS), INTS([23] * LANES)), FLOATS)


@instruction("vector")
def interleave(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, half: ir.Value) -> ir.Value:
    """`interleave(a, b, half)`: a0 b0 a1 b1 ..., from their first (0) or second (1) halves."""
    order = [index // 2 + index % 2 * LANES for index in range(LANES)]
    low = builder.shuffle_vector(a, b, INTS(order))
    high = builder.shuffle_vector(a, b, INTS([index + LANES // 2 for index in order]))
    return builder.select(builder.icmp_signed("!=", half, half.type(0)), high, low)


@instruction("vectors")
def registers(builder: ir.IRBuilder) -> ir.Value:
    """`registers()`: an array of `LANES` vectors, kept in registers if its loops unroll."""
    return _variable(builder, FLOATS, LANES)


@instruction("ints")
def int_registers(builder: ir.IRBuilder) -> ir.Value:
    """`int_registers()`: as `registers`, of integers."""
    return _variable(builder, ir.IntType(64), LANES)


@instruction("nothing")
def keep_rolled(builder: ir.IRBuilder) -> None:
    """`keep_rolled()`: LLVM must not unroll this loop, which would run out of registers."""
    nothing = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    nothing.attributes.add("convergent")
