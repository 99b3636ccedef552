"""Code for other hardware. Both compilers read their settings on import, hence the subprocesses."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from viewaug.kernels.cpu import processor

HERE = Path(__file__).parent


def run_tests(*arguments, **environment):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not processor.has("avx512f"), reason="already on narrow vectors")
def test_the_kernels_agree_on_avx2():
    chosen = "(test_pointwise or test_depthwise) and 1-threads"
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    run_tests(HERE / "test_operators.py", "-k", chosen, **target)


def test_the_triton_kernels_agree():
    pytest.importorskip("triton")
    interpret = "0" if torch.cuda.is_available() else "1"
    run_tests(HERE / "triton_checks.py", VIEWAUG_TRITON="1", TRITON_INTERPRET=interpret)


@pytest.mark.parametrize(
    "name", ["correlate_kernel", "weight_gradient_kernel", "splat_kernel", "splat_gradient_kernel"]
)
def test_the_triton_kernels_compile_for_an_h100(name):
    """The interpreter accepts Python that the compiler does not."""
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from viewaug.kernels.gpu import depthwise, splat

    kernel = getattr(splat if "splat" in name else depthwise, name)
    constants = {"DEPTH": 1, "TALL": 3, "WIDE": 3, "STRIDE": 2, "TRANSPOSED": True, "RUN": 4}
    constants |= {"TAPS": 16, "WEIGHTS_LEARN": True, "ROWS": 16, "LANES": 32}
    constants = {key: value for key, value in constants.items() if key in kernel.arg_names}
    kinds = dict.fromkeys(["weights", "grad_weights", "filters", "parts", "total"], "*fp32")
    kinds |= {"cells": "*i64"} | dict.fromkeys(constants, "constexpr")
    signature = {
        key: kinds.get(key, "i32" if kernel.fn.__annotations__[key] is int else "*bf16")
        for key in kernel.arg_names
    }
    source = triton.compiler.ASTSource(kernel, signature, constants)
    assert triton.compile(source, target=GPUTarget("cuda", 90, 32)).asm["cubin"]
