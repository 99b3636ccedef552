"""The Triton kernels against their references: on a GPU, or else in Triton's interpreter."""

import pytest
import torch
from triton.runtime.interpreter import InterpretedFunction

from tests.kernels.agreement import assert_agrees, assert_close, scattered, taps
from viewaug.kernels import references
from viewaug.kernels.activation import IDENTITY, RELU, SWISH, activate_reference, moments_reference
from viewaug.kernels.gpu import operators as ops
from viewaug.kernels.gpu import tiles
from viewaug.kernels.gpu.splat import triton_splat
from viewaug.kernels.splat import splat_reference
from viewaug.kernels.trials import results
from viewaug.models import x3d_fused
from viewaug.models.x3d import x3d

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOLERANCE = {torch.float32: 2e-5, torch.float16: 4e-3}
if DEVICE == "cuda":  # The interpreter multiplies matrices of bfloat16 wrongly.
    TOLERANCE[torch.bfloat16] = 3e-2
every_type = pytest.mark.parametrize("dtype", TOLERANCE)


@pytest.fixture(autouse=True)
def several_tiles_to_a_run(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(tiles, "PROGRAMS", 4)


@pytest.fixture(autouse=True)
def language_patched_once_a_launch(monkeypatch):
    """The interpreter patches all of Triton's language anew at each call within a kernel."""
    launch, call, patched = InterpretedFunction.run, InterpretedFunction.__call__, set()

    def launch_afresh(kernel, *arguments, **named):
        patched.clear()
        return launch(kernel, *arguments, **named)

    def call_directly(function, *arguments, **named):
        if function.fn.__module__ in patched:
            return function.rewrite()(*arguments, **named)
        patched.add(function.fn.__module__)
        return call(function, *arguments, **named)

    monkeypatch.setattr(InterpretedFunction, "run", launch_afresh)
    monkeypatch.setattr(InterpretedFunction, "__call__", call_directly)


def random(*shape):
    return torch.randn(shape).to(DEVICE)


def features(shape, dtype, activation=RELU):
    affine = None if activation is None else random(shape[0], 2, shape[-1])
    return scattered(random(*shape).to(dtype)), affine


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "activation", "dtype"),
    [
        ((2, 3, 4, 5, 6), (3, 3, 3), 1, RELU, torch.float32),
        ((1, 2, 5, 3, 70), (3, 3, 3), 2, RELU, torch.float32),
        ((1, 1, 1, 1, 3), (3, 3, 3), 2, RELU, torch.float16),
        ((2, 6, 6, 9, 3), (5, 1, 1), 1, None, list(TOLERANCE)[-1]),
    ],
)
def test_depthwise(shape, kernel, stride, activation, dtype):
    inputs = *features(shape, dtype, activation), random(shape[-1], 1, *kernel), activation or 0
    reference = references.depthwise_reference
    assert_agrees(ops.depthwise, reference, *inputs, stride, tolerance=TOLERANCE[dtype])


@every_type
@pytest.mark.parametrize(("inputs", "outputs", "activation"), [(7, 70, None), (70, 9, SWISH)])
def test_pointwise(inputs, outputs, activation, dtype):
    x, affine = features((2, 3, 5, 7, inputs), dtype, activation)
    arguments = x, affine, random(outputs, inputs, 1, 1, 1), activation or IDENTITY
    reference = references.pointwise_reference
    assert_agrees(ops.pointwise, reference, *arguments, tolerance=TOLERANCE[dtype])


@every_type
def test_stem(dtype):
    arguments = scattered(random(2, 3, 3, 23, 18).to(dtype)), random(24, 3, 1, 3, 3), 2
    assert_agrees(ops.stem, references.stem_reference, *arguments, tolerance=TOLERANCE[dtype])


@every_type
@pytest.mark.parametrize("activation", [IDENTITY, RELU])
def test_activate(activation, dtype):
    x, affine = features((2, 3, 5, 7, 70), dtype)
    arguments = x, affine, torch.randn_like(x) if activation else None, activation
    assert_agrees(ops.activate, activate_reference, *arguments, tolerance=TOLERANCE[dtype])


def test_relu_keeps_what_is_not_a_number():
    x, affine = features((1, 1, 1, 2, 3), torch.float32)
    assert ops.activate(x * torch.nan, affine, None, RELU).isnan().all()


@pytest.mark.parametrize("clips", [1, 19])
def test_batch_norm(clips):
    arguments = moments_reference(random(clips, 2, 3, 1, 37) + 1), random(37), random(37), 6, 1e-5
    assert_agrees(ops.batch_norm, references.batch_norm_reference, *arguments)


def test_excite():
    x, affine = features((3, 2, 3, 1, 37), torch.float32)
    gate = random(8, 37, 1, 1, 1) / 6, random(8), random(37, 8, 1, 1, 1) / 3, random(37)
    assert_agrees(ops.excite, references.excite_reference, affine, moments_reference(x), *gate, 6)


@every_type
def test_splat(dtype):
    values, cells, weights = taps(3, 11, 7, DEVICE)
    values, tolerance = scattered(values.to(dtype)), TOLERANCE[dtype]
    assert_agrees(triton_splat, splat_reference, values, cells, weights, tolerance=tolerance)
    assert_agrees(
        lambda values: triton_splat(values, cells, weights),
        lambda values: splat_reference(values, cells, weights.double()),
        values,
        tolerance=tolerance,
    )


def test_a_residual_unit_made_of_them(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    unit = x3d("tiny", 3, fast=False).blocks[2].res_blocks[0].to(DEVICE)
    torch.nn.init.ones_(unit.branch2.norm_c.weight)
    x = random(2, 16, 2, 4, 3).requires_grad_()
    leaves = x, *unit.parameters()
    found = results(x3d_fused.run_unit, (ops, unit, x), leaves)
    for ours, expected in zip(found, results(unit, [x], leaves), strict=True):
        assert_close(ours, expected, 1e-4)
