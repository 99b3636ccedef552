"""The processor that kernels are compiled for: this one, unless Numba's variables name another."""

import os

from llvmlite import binding

NAME = os.environ.get("NUMBA_CPU_NAME") or binding.get_host_cpu_name()
_HOST = "" if NAME == "generic" else binding.get_host_cpu_features().flatten()
FEATURES = os.environ.get("NUMBA_CPU_FEATURES", _HOST)


def has(feature: str) -> bool:
    return f"+{feature}" in FEATURES.split(",")


def target_machine() -> binding.TargetMachine:
    """A new one each time, since an engine destroys the one that it is given."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(NAME, FEATURES, opt=3, jit=True)
