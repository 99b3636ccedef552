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
from viewaug.kernels.cpu.sums import ADD_UP

_CACHE_LINE = 64


def launch(
    kernel: Callable[..., None], tasks: int, *arguments: Any, dtype: torch.dtype = torch.float32
) -> None:
    """Share `tasks` among the threads. Each gets a fixed range, so sums repeat bit for bit.

    Tensors must be contiguous, on the CPU. `dtype` is that of the features.
    """
    loaded, workers = _loaded(kernel, dtype), max(1, min(tasks, torch.get_num_threads()))
    words: list[Any] = []
    private, reserved = [], 0
    for pointer, argument in zip(loaded.pointers, arguments, strict=True):
        if pointer is None:
            words += argument if isinstance(argument, tuple) else (argument,)
            continue
        if not pointer.scratch and not (
            argument.dtype is pointer.dtype and argument.is_cpu and argument.is_contiguous()
        ):
            given = f"{argument.dtype} on {argument.device} with strides {argument.stride()}"
            raise TypeError(f"A kernel needs contiguous {pointer.dtype} on the CPU, not {given}.")
        if pointer.scratch or pointer.summed:
            size = argument.nbytes if pointer.summed else argument * pointer.dtype.itemsize
            size = -(-size // _CACHE_LINE) * _CACHE_LINE
            private.append((len(words), reserved, size, argument if pointer.summed else None))
            reserved += workers * size
        words.append(0 if pointer.scratch else argument.data_ptr())
    steps, first = [0] * len(words), _SCRATCH.address(reserved)
    for index, offset, size, total in private:
        words[index], steps[index] = first + offset, size
        if total is not None:
            ctypes.memset(first + offset, 0, workers * size)
    loaded.run(tasks, workers, *words, *steps)
    for index, _, size, total in private:
        if total is not None and (count := total.numel()):
            parts = words[index], size // total.itemsize, total.data_ptr(), count
            _loaded(ADD_UP[total.dtype], torch.float32).run(workers, 1, *parts, 0, 0, 0, 0)


class _Scratch(threading.local):
    """A calling thread's working memory. It is kept, so it stays in the cache between kernels."""

    size = -1

    def address(self, size: int) -> int:
        if size > self.size:
            self.memory, self.size = torch.empty(size, dtype=torch.uint8, device="cpu"), size
        return self.memory.data_ptr()


class _Kernel:
    """One that is ready to run on features of one type."""

    def __init__(self, kernel: Callable[..., None], dtype: torch.dtype) -> None:
        if dtype not in (torch.float32, torch.bfloat16):
            raise TypeError(f"A kernel needs features in float32 or bfloat16, not {dtype}.")
        kinds = parameters(kernel, dtype)
        self.pointers: list[Any] = [kind if isinstance(kind, Pointer) else None for kind in kinds]
        codes = "".join(map(_struct_codes, kinds))
        self._pack = struct.Struct(f"qq{codes}{len(codes)}q").pack
        self._name, self._entry = kernel.__name__, address_of(kernel, dtype)

    def run(self, tasks: int, workers: int, *words: float) -> None:
        """The arguments' words, and then by how much each grows from one worker to the next."""
        if _parallel_for(0, workers, 1, self._entry, self._pack(tasks, workers, *words)):
            raise RuntimeError(f"torch could not run {self._name} on its threads.")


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


_loaded = functools.cache(_Kernel)
_SCRATCH = _Scratch()
_parallel_for = _find_parallel_for()
