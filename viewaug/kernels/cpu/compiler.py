"""From a kernel's Python to machine code, by Numba. Nothing else here imports it."""

import operator
from collections.abc import Callable
from typing import Any

import numba
import torch
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from viewaug.kernels.cpu import processor, vectors
from viewaug.kernels.cpu.language import FUNCTIONS, INSTRUCTIONS, Pointer, parameters

_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_FUSE = ("contract",)  # Lets a * b + c become one instruction; NaN and infinity keep their rules.
# Numba's functions take two more arguments, for a result and an exception. Kernels have neither.
_ENTRY = """
declare i32 @"{name}"(ptr, ptr, i64, i64, ptr)
define void @entry(i64 %first, i64 %last, ptr %packed) {{
  %result = alloca ptr
  %exception = alloca ptr
  call i32 @"{name}"(ptr %result, ptr %exception, i64 %first, i64 %last, ptr %packed)
  ret void
}}
"""


class _VectorType(types.Type):
    pass


_vector, _wide = _VectorType("vector"), _VectorType("wide vector")
_LAYOUTS = {_vector: vectors.FLOATS, _wide: vectors.DOUBLES}
register_model(_VectorType)(lambda dmm, kind: models.PrimitiveModel(dmm, kind, _LAYOUTS[kind]))
_ELEMENTS: dict[torch.dtype | None, types.Type] = {
    torch.bfloat16: types.uint16,
    torch.float32: types.float32,
    torch.float64: types.float64,
    torch.int64: types.int64,
    torch.uint8: types.uint8,
}
_RESULTS = {
    "vector": _vector,
    "vectors": types.CPointer(_vector),
    "wide vector": _wide,
    "floats": types.CPointer(types.float32),
    "halves": types.CPointer(types.uint16),
    "ints": types.CPointer(types.int64),
    "float": types.float32,
    "int": types.int64,
    "nothing": types.void,
}


@global_compiler_lock
def compile_kernel(kernel: Callable[..., None], dtype: torch.dtype) -> bytes:
    """An object file that defines `entry`, and needs nothing of Numba's or Python's."""
    _declare_marked()
    arguments = types.Tuple([_numba_type(each) for each in parameters(kernel, dtype)])
    packed = types.CPointer(types.Tuple([types.int64, types.int64, arguments]))

    @numba.njit(types.void(types.int64, types.int64, packed), _nrt=False, **_OPTIONS)  # type: ignore[call-overload]
    def work(first: int, last: int, packed: Any) -> None:
        # torch passes several workers at once when it is already in a parallel region.
        tasks, workers, _ = packed[0]
        start, stop = tasks * first // workers, tasks * last // workers
        kernel(start, stop, *_arguments_of(packed, first))  # type: ignore[call-arg]

    (result,) = work.overloads.values()
    module = binding.parse_assembly(result.library.get_llvm_str())
    entry = binding.parse_assembly(_ENTRY.format(name=result.fndesc.llvm_func_name))
    entry.triple, entry.data_layout = module.triple, module.data_layout
    module.link_in(entry)
    return _without_unused(module)


def _without_unused(module: binding.ModuleRef) -> bytes:
    """The module also holds every function that was inlined."""
    for function in module.functions:
        if not function.is_declaration and function.name != "entry":
            function.linkage = "internal"
    machine = processor.target_machine()
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.PipelineTuningOptions()))
    return machine.emit_object(module)


def _numba_type(parameter: Any) -> types.Type:
    if isinstance(parameter, Pointer):
        return types.CPointer(_ELEMENTS[parameter.dtype])
    if parameter in (int, float):
        return numba.typeof(parameter())
    return types.NamedUniTuple(types.int64, len(parameter._fields), parameter)


def _declare_marked() -> None:
    while FUNCTIONS:
        function, inline = FUNCTIONS.popitem()
        register_jitable(forceinline=inline, _nrt=False, **_OPTIONS)(function)
    while INSTRUCTIONS:
        emit, result = INSTRUCTIONS.popitem()
        _declare_instruction(emit, _RESULTS[result])


def _declare_instruction(emit: Callable[..., Any], result: types.Type) -> None:
    def generate(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        value = emit(builder, *operands)
        return context.get_dummy_value() if result == types.void else value

    type_callable(emit)(lambda _: lambda a=None, b=None, c=None, d=None: result)
    lower_builtin(emit, types.VarArg(types.Any))(generate)


def _declare_arithmetic(symbol: Callable[..., Any], opcode: str) -> None:
    def result(left: types.Type, right: types.Type) -> types.Type | None:
        return next((kind for kind in (_wide, _vector) if kind in (left, right)), None)

    def generate(_context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        kind = _LAYOUTS[signature.return_type]
        left, right = (vectors.as_vector(builder, operand, kind) for operand in operands)
        return getattr(builder, opcode)(left, right, flags=_FUSE)

    type_callable(symbol)(lambda _: result)
    for pair in (_VectorType,) * 2, (_VectorType, types.Number), (types.Number, _VectorType):
        lower_builtin(symbol, *pair)(generate)


_declare_arithmetic(operator.add, "fadd")
_declare_arithmetic(operator.iadd, "fadd")
_declare_arithmetic(operator.sub, "fsub")
_declare_arithmetic(operator.mul, "fmul")
_declare_arithmetic(operator.truediv, "fdiv")


@intrinsic
def _arguments_of(_context: Any, packed: Any, worker: Any) -> Any:
    """The arguments as one worker sees them: each word, plus its step times the worker."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        kind = context.get_value_type(signature.return_type)
        count = context.get_abi_sizeof(kind) // 8
        words = builder.bitcast(operands[0], cgutils.intp_t.as_pointer())
        result = cgutils.alloca_once(builder, cgutils.intp_t, size=count)
        for index in range(count):
            word, step = (
                builder.load(cgutils.gep(builder, words, 2 + skip + index)) for skip in (0, count)
            )
            moved = builder.add(word, builder.mul(step, operands[1]))
            builder.store(moved, cgutils.gep(builder, result, index))
        return builder.load(builder.bitcast(result, kind.as_pointer()))

    return packed.dtype[2](packed, worker), generate


@type_callable(operator.add)
def _offset_type(_context: Any) -> Any:
    return lambda left, right: left if isinstance(left, types.CPointer) else None


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _offset(_context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
    """`pointer + count`, as in C."""
    return builder.gep(operands[0], [operands[1]])
