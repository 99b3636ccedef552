"""A Numba type for a register of floats, and the few instructions that the kernels need.

The vectors are LLVM's own, so one source serves AVX-512, AVX2 and NEON. Numba's auto-vectoriser
cannot do this job: X3D's 54 or 108 channels leave it a scalar tail in every row.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]

LANES = 16 if _AVX512 else 8
"""Floats in a vector. On NEON a vector is two of its 32 registers, which makes it AVX2's twin."""
TILE = 8 if _AVX512 else 6
"""Rows computed at once: two tiles of vectors and their operands fit in the registers."""

Vector = Any
"""In annotations: `LANES` floats. Supports + - * / with vectors and numbers."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTS = ir.VectorType(ir.IntType(32), LANES)
_FUSE = ("contract",)  # Lets a * b + c become one instruction; NaN and infinity keep their rules.


class _VectorType(types.Type):
    pass


_vector = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _instruction(result: types.Type) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *operands)` into a function for kernels, which calls no other code."""

    def declare(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            value = emit(builder, *cgutils.unpack_tuple(builder, packed[0]))
            return context.get_dummy_value() if result == types.void else value

        def typer(_context: Any, *operands: Any) -> Any:
            return result(types.StarArgTuple.from_types(operands)), generate

        typer.__name__ = emit.__name__
        return intrinsic(typer)

    return declare


def _repeat(builder: ir.IRBuilder, scalar: ir.Value, kind: ir.VectorType) -> ir.Value:
    first = builder.insert_element(kind(None), scalar, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _as_vector(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if value.type == _FLOATS:
        return value
    if isinstance(value.type, ir.IntType):
        value = builder.sitofp(value, ir.FloatType())
    return _repeat(builder, builder.fptrunc(value, ir.FloatType()), _FLOATS)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *operands: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _first_lanes(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    limit = _repeat(builder, builder.trunc(count, cgutils.int32_t), _INTS)
    return builder.icmp_signed("<", _INTS(list(range(LANES))), limit)


def _fills_vector(builder: ir.IRBuilder, count: ir.Value | None) -> ir.Value:
    """Whether to move a whole vector. Masks are free on AVX-512, and worth a branch elsewhere."""
    if count is None or _AVX512:
        return cgutils.bool_t(count is None)
    return builder.icmp_signed(">=", count, count.type(LANES))


@_instruction(_vector)
def load(builder: ir.IRBuilder, pointer: ir.Value, count: ir.Value | None = None) -> ir.Value:
    """`load(pointer, count=LANES)`: lanes from `count` on are zero, and touch no memory."""
    address = builder.bitcast(pointer, _FLOATS.as_pointer())
    result = cgutils.alloca_once(builder, _FLOATS)
    with builder.if_else(_fills_vector(builder, count)) as (whole, part):
        with whole:
            builder.store(builder.load(address, align=4), result)
        with part:
            if count is not None:
                operands = address, cgutils.int32_t(4), _first_lanes(builder, count), _FLOATS(None)
                name = f"llvm.masked.load.v{LANES}f32.p0"
                builder.store(_call(builder, name, _FLOATS, *operands), result)
    return builder.load(result)


@_instruction(types.void)
def store(
    builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value, count: ir.Value | None = None
) -> None:
    """`store(pointer, vector, count=LANES)`: write the first `count` lanes."""
    address = builder.bitcast(pointer, _FLOATS.as_pointer())
    with builder.if_else(_fills_vector(builder, count)) as (whole, part):
        with whole:
            builder.store(value, address, align=4)
        with part:
            if count is not None:
                operands = value, address, cgutils.int32_t(4), _first_lanes(builder, count)
                _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), *operands)


@_instruction(types.void)
def prefetch(builder: ir.IRBuilder, pointer: ir.Value) -> None:
    """`prefetch(pointer)`: start moving its line into the second-level cache. It never faults."""
    read, second_level, data = map(cgutils.int32_t, (0, 2, 1))
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, read, second_level, data)


@_instruction(_vector)
def spread(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    """`spread(number)`: the number in every lane."""
    return _as_vector(builder, number)


@_instruction(types.float32)
def lane(builder: ir.IRBuilder, value: ir.Value, index: ir.Value) -> ir.Value:
    """`lane(vector, index)`: one of its floats."""
    return builder.extract_element(value, index)


@_instruction(_vector)
def if_at_most(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
    """`if_at_most(x, limit, then, otherwise)`, lane by lane. NaN takes `otherwise`."""
    x, limit, then, otherwise = (_as_vector(builder, operand) for operand in operands)
    return builder.select(builder.fcmp_ordered("<=", x, limit), then, otherwise)


@_instruction(_vector)
def as_exponent(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """`as_exponent(vector)`: the floats whose exponent fields are the low bits of these."""
    return builder.bitcast(builder.shl(builder.bitcast(value, _INTS), _INTS([23] * LANES)), _FLOATS)


@_instruction(_vector)
def interleave(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, half: ir.Value) -> ir.Value:
    """`interleave(a, b, half)`: a0 b0 a1 b1 ..., from their first (0) or second (1) halves."""
    order = [index // 2 + index % 2 * LANES for index in range(LANES)]
    low = builder.shuffle_vector(a, b, _INTS(order))
    high = builder.shuffle_vector(a, b, _INTS([index + LANES // 2 for index in order]))
    return builder.select(cgutils.is_not_null(builder, half), high, low)


@_instruction(types.CPointer(_vector))
def registers(builder: ir.IRBuilder) -> ir.Value:
    """`registers()`: an array of `LANES` vectors, kept in registers if its loops unroll."""
    return cgutils.alloca_once(builder, _FLOATS, size=LANES)


def _define_arithmetic(symbol: Callable[..., Any], opcode: str) -> None:
    def result(left: types.Type, right: types.Type) -> types.Type | None:
        return _vector if _vector in (left, right) else None

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> ir.Value:
        left, right = (_as_vector(builder, operand) for operand in operands)
        return getattr(builder, opcode)(left, right, flags=_FUSE)

    type_callable(symbol)(lambda context: result)
    for pair in (_vector, _vector), (_vector, types.Number), (types.Number, _vector):
        lower_builtin(symbol, *pair)(generate)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.iadd, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")
