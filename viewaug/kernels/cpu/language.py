"""What kernels are written with: the annotations of their arguments, and marks for the compiler.

A kernel is `function(start, stop, *arguments)`: it does the tasks in `range(start, stop)`. Its
annotations say how each argument travels. The marks only make a note, since Numba takes half a
second to load, and a kernel that is compiled already runs without it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args

import torch


@dataclass(frozen=True, slots=True)
class Pointer:
    dtype: torch.dtype | None
    """None is that of the features."""
    summed: bool = False
    scratch: bool = False


# Features or their gradients, in float32 or bfloat16. A kernel is compiled for each that it meets.
Features = Annotated[Any, Pointer(None)]
Floats = Annotated[Any, Pointer(torch.float32)]
Doubles = Annotated[Any, Pointer(torch.float64)]
Ints = Annotated[Any, Pointer(torch.int64)]
Bytes = Annotated[Any, Pointer(torch.uint8)]
# Each worker adds to zeros of its own, and the caller's tensor gets their sum.
FloatSums = Annotated[Any, Pointer(torch.float32, summed=True)]
DoubleSums = Annotated[Any, Pointer(torch.float64, summed=True)]
# The caller gives a length, and each worker gets that much uninitialised memory.
ScratchFloats = Annotated[Any, Pointer(torch.float32, scratch=True)]
ScratchInts = Annotated[Any, Pointer(torch.int64, scratch=True)]

_Function = TypeVar("_Function", bound=Callable[..., Any])

FUNCTIONS: dict[Callable[..., Any], bool] = {}
"""Those that are marked, and whether each is inlined."""
INSTRUCTIONS: dict[Callable[..., Any], str] = {}
"""Those that emit LLVM's instructions, and the kind of each one's result."""


def compiled(function: _Function) -> _Function:
    """Mark a kernel, or a function that kernels call."""
    FUNCTIONS[function] = False
    return function


def inlined(function: _Function) -> _Function:
    """Mark a function that must merge into its caller's loop."""
    FUNCTIONS[function] = True
    return function


def instruction(result: str) -> Callable[[Callable[..., Any]], Any]:
    """Mark `emit(builder, *operands)`, which kernels call without the builder."""

    def mark(emit: Callable[..., Any]) -> Any:
        INSTRUCTIONS[emit] = result
        return emit

    return mark


def parameters(kernel: Callable[..., None], features: torch.dtype) -> list[Any]:
    """What follows `start` and `stop`: each a `Pointer`, int, float or named tuple of ints."""
    annotations = list(kernel.__annotations__.values())[2:-1]
    kinds = [get_args(each)[1] if get_args(each) else each for each in annotations]
    return [Pointer(features) if kind == Pointer(None) else kind for kind in kinds]
