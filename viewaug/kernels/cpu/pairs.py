"""Two bfloat16 in the place of one float32, which lets one instruction do two products."""

from llvmlite import ir

from viewaug.kernels.cpu import processor
from viewaug.kernels.cpu.language import instruction
from viewaug.kernels.cpu.vectors import FLOATS, HALVES, INTS, LANES, call, to_bfloat16


@instruction("floats")
def as_pairs(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """`as_pairs(pointer)`: bfloat16 memory, read two neighbours at a time."""
    return builder.bitcast(pointer, FLOATS.element.as_pointer())


@instruction("halves")
def as_halves(builder: ir.IRBuilder, pointer: ir.Value) -> ir.Value:
    """`as_halves(pointer)`: the reverse."""
    return builder.bitcast(pointer, HALVES.element.as_pointer())


@instruction("vector")
def pair(builder: ir.IRBuilder, first: ir.Value, second: ir.Value) -> ir.Value:
    """`pair(first, second)`: two vectors, rounded, and paired lane by lane."""
    order = [index // 2 + index % 2 * LANES for index in range(2 * LANES)]
    halves = to_bfloat16(builder, first), to_bfloat16(builder, second)
    mixed = builder.shuffle_vector(*halves, ir.VectorType(INTS.element, 2 * LANES)(order))
    return builder.bitcast(mixed, FLOATS)


@instruction("vector")
def add_products(builder: ir.IRBuilder, total: ir.Value, a: ir.Value, b: ir.Value) -> ir.Value:
    """`add_products(total, a, b)`: add both products of each lane's pairs, in float32."""
    words = [builder.bitcast(each, INTS) for each in (a, b)]
    if processor.has("avx512bf16"):
        return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, total, *words)
    firsts = [builder.shl(word, INTS(16)) for word in words]
    seconds = [builder.and_(word, INTS(-1 << 16)) for word in words]
    for halves in seconds, firsts:
        factors = (builder.bitcast(half, FLOATS) for half in halves)
        total = call(builder, f"llvm.fmuladd.v{LANES}f32", FLOATS, *factors, total)
    return total
