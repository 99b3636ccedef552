"""Keeping each kernel's machine code on disk, and loading it into the process."""

import functools
import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from llvmlite import binding

from viewaug.files import atomic, default_cache
from viewaug.kernels.cpu import processor

_HERE = Path(__file__).parent
_SEAL = hashlib.sha256().digest_size
_ENGINES: list[binding.ExecutionEngine] = []
"""Code lasts as long as its engine does."""


def address_of(kernel: Callable[..., None], dtype: torch.dtype = torch.float32) -> int:
    """Of the kernel as a C function `entry(first worker, last worker, packed arguments)`."""
    name = f"{kernel.__module__.rpartition('.')[2]}.{kernel.__name__}.{dtype}.{_digest()}.o"
    path = _folder() / name
    if not (code := _read(path)):
        from viewaug.kernels.cpu.compiler import compile_kernel

        code = compile_kernel(kernel, dtype)
        with suppress(OSError), atomic(path) as draft:  # Or else each process compiles it.
            draft.write_bytes(hashlib.sha256(code).digest() + code)
    engine = binding.create_mcjit_compiler(binding.parse_assembly(""), processor.target_machine())
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    _ENGINES.append(engine)
    return engine.get_function_address("entry")


def _read(path: Path) -> bytes:
    """Nothing if it is missing or damaged: LLVM would end the process."""
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(stored[_SEAL:]).digest() == stored[:_SEAL]:
            return stored[_SEAL:]
    return b""


def _folder() -> Path:
    """Where Numba keeps its own."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return Path(chosen, "viewaug")
    return _HERE / "__pycache__" if os.access(_HERE, os.W_OK) else default_cache() / "kernels"


@functools.cache
def _digest() -> str:
    """Of all that the code depends on."""
    shared = [_HERE.with_name(name) for name in ("activation.py", "constants.py")]
    sources = b"".join(map(Path.read_bytes, [*sorted(_HERE.glob("*.py")), *shared]))
    target = binding.get_process_triple(), processor.NAME, processor.FEATURES
    return hashlib.sha256(sources + ascii(target).encode()).hexdigest()[:16]
