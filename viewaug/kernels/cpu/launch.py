"""Running kernels on torch's threads.

Numba's thread pool is never started, so nothing competes with torch's for the cores, and a forked
worker runs kernels as safely as it runs torch.
"""

import ctypes
import functools
import struct
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from viewaug.kernels.cpu.language import Pointer, parameters
from viewaug.kernels.cpu.machine_code import address_of

_CACHE_LINE = 64


def workers_for(tasks: int) -> int:
    """How many workers share `tasks`. Each gets a fixed range, so sums repeat bit for bit."""
    return max(1, min(tasks, torch.get_num_threads()))


def launch(kernel: Callable[..., None], tasks: int, *arguments: Any) -> None:
    """Run `kernel` on `workers_for(tasks)` threads. Tensors must be contiguous, on the CPU."""
    entry, pointers, layout, length = _loaded(kernel)
    workers = workers_for(tasks)
    words: list[float] = []
    steps, offsets, reserved = [0] * length, {}, 0
    for pointer, argument in zip(pointers, arguments, strict=True):
        if pointer is None:
            words += argument if isinstance(argument, tuple) else (argument,)
        elif pointer.scratch:
            offsets[len(words)] = reserved
            reserved += -(-argument * pointer.dtype.itemsize // _CACHE_LINE) * _CACHE_LINE
            words.append(0)
        elif argument.dtype is pointer.dtype and argument.is_cpu and argument.is_contiguous():
            if pointer.own:
                steps[len(words)] = argument.nbytes // workers
            words.append(argument.data_ptr())
        else:
            given = f"{argument.dtype} on {argument.device} with strides {argument.stride()}"
            raise TypeError(f"A kernel needs contiguous {pointer.dtype} on the CPU, not {given}.")
    if offsets:
        first = _SCRATCH.address(workers * reserved)
        for index, offset in offsets.items():
            words[index], steps[index] = first + offset, reserved
    if _parallel_for(0, workers, 1, entry, layout.pack(tasks, workers, *words, *steps)):
        raise RuntimeError(f"torch could not run {kernel.__name__} on its threads.")


class _Scratch(threading.local):
    """A calling thread's working memory. It is kept, so it stays in the cache between kernels."""

    size = -1

    def address(self, size: int) -> int:
        if size > self.size:
            self.memory, self.size = torch.empty(size, dtype=torch.uint8, device="cpu"), size
        return self.memory.data_ptr()


@functools.cache
def _loaded(kernel: Callable[..., None]) -> tuple[int, list[Pointer | None], struct.Struct, int]:
    """Its address, what its arguments point at, their packing and their count of words."""
    kinds = parameters(kernel)
    pointers = [kind if isinstance(kind, Pointer) else None for kind in kinds]
    codes = "".join(map(_struct_codes, kinds))
    return address_of(kernel), pointers, struct.Struct(f"qq{codes}{len(codes)}q"), len(codes)


def _struct_codes(parameter: Any) -> str:
    """Every code takes eight bytes."""
    if isinstance(parameter, Pointer):
        return "Q"
    return {int: "q", float: "d"}.get(parameter) or "q" * len(parameter._fields)


def _find_parallel_for() -> Any:
    """`at::parallel_for`, from torch's stable C interface. Calling it releases the GIL."""
    folder = Path(torch.__file__).parent / "lib"
    library = next(path for path in folder.glob("*torch_cpu.*") if path.suffix != ".lib")
    function = ctypes.CDLL(str(library)).torch_parallel_for
    function.argtypes = [ctypes.c_int64] * 3 + [ctypes.c_void_p, ctypes.c_char_p]
    return function


_SCRATCH = _Scratch()
_parallel_for = _find_parallel_for()
