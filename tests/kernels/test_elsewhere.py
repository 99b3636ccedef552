"""Code for other hardware. Both compilers read their settings on import, hence the subprocesses."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from tests.kernels.agreement import taps
from viewaug.kernels.cpu import processor
from viewaug.models import x3d_fused
from viewaug.models.x3d import x3d

HERE = Path(__file__).parent


def run_tests(*arguments, **environment):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not processor.has("avx512f"), reason="already on narrow vectors")
def test_the_kernels_agree_on_avx2():
    chosen = "(test_pointwise or test_depthwise[ or rounded) and 1-threads"
    target = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    run_tests(HERE / "test_operators.py", "-k", chosen, **target)


def test_the_triton_kernels_agree():
    pytest.importorskip("triton")
    interpret = "0" if torch.cuda.is_available() else "1"
    run_tests(HERE / "triton_checks.py", TRITON_INTERPRET=interpret)


def test_the_triton_kernels_compile_for_an_h100(monkeypatch):
    """The interpreter accepts Python that the compiler does not."""
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget
    from triton.runtime.jit import mangle_type

    from viewaug.kernels.gpu import operators
    from viewaug.kernels.gpu.splat import triton_splat

    compiled = set()

    def compile_only(kernel, *arguments, grid, warmup, **named):
        given = dict(zip(kernel.arg_names, arguments, strict=False)) | named
        values = {p.name: given.pop(p.name) for p in kernel.params}
        fixed = {p.name for p in kernel.params if p.is_constexpr or values[p.name] is None}
        kinds = {
            name: "constexpr" if name in fixed else mangle_type(v) for name, v in values.items()
        }
        source = triton.compiler.ASTSource(kernel, kinds, {name: values[name] for name in fixed})
        assert triton.compile(source, GPUTarget("cuda", 90, 32), given).asm["cubin"]
        compiled.add(kernel)

    monkeypatch.setattr(triton.JITFunction, "run", compile_only)
    stem, stage = x3d("tiny", 3, fast=False).blocks[:2]
    x = x3d_fused.run_stem(operators, stem, torch.rand(2, 3, 2, 8, 8).bfloat16())
    x3d_fused.run_unit(operators, stage.res_blocks[0], x).sum().backward()
    values, cells, weights = taps(3, 11, 7)
    triton_splat(values.requires_grad_(), cells, weights.requires_grad_()).sum().backward()
    sources = Path(operators.__file__).parent.glob("*.py")
    assert len(compiled) == 2 + sum(path.read_text().count("@tiles.kernel") for path in sources)
