"""Run by `test_elsewhere.py`, in a process that has opted in to Triton."""

import pytest
import torch

from tests.kernels.agreement import assert_agrees, assert_close, scattered, taps
from viewaug.kernels.gpu.depthwise import convolve, convolve_reference
from viewaug.kernels.splat import splat, splat_reference
from viewaug.models.x3d import x3d

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOLERANCE = {torch.float32: 2e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}


@pytest.mark.parametrize(
    ("shape", "kernel", "stride", "dtype"),
    [
        ((2, 3, 4, 3, 35), (3, 3, 3), 1, torch.float32),
        ((2, 2, 5, 6, 7), (3, 3, 3), 2, torch.float32),
        ((1, 1, 1, 1, 3), (3, 3, 3), 2, torch.float16),
        ((2, 6, 10, 9, 3), (5, 1, 1), 1, torch.bfloat16),
    ],
)
def test_depthwise(shape, kernel, stride, dtype):
    torch.manual_seed(0)
    x = scattered(torch.randn(shape).to(DEVICE, dtype))
    weight = torch.randn(shape[-1], 1, *kernel).to(DEVICE)
    assert_agrees(convolve, convolve_reference, x, weight, stride, tolerance=TOLERANCE[dtype])


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_splat(dtype):
    values, cells, weights = taps(3, 11, 7, DEVICE)
    values, tolerance = scattered(values.to(dtype)), TOLERANCE[dtype]
    assert "triton" in splat(values.detach().requires_grad_(), cells, weights).grad_fn.name()
    assert_agrees(splat, splat_reference, values, cells, weights, tolerance=tolerance)
    assert_agrees(
        lambda values: splat(values, cells, weights),
        lambda values: splat_reference(values, cells, weights.double()),
        values,
        tolerance=tolerance,
    )


def test_the_network_uses_it_under_autocast():
    torch.manual_seed(0)
    layer = x3d("tiny", 3).blocks[1].res_blocks[0].branch2.conv_b.to(DEVICE)
    x = torch.randn(1, 36, 2, 5, 4, device=DEVICE)
    with torch.autocast(DEVICE, torch.bfloat16):
        y = layer(x)
    assert y.dtype == torch.bfloat16
    assert "triton" in y.grad_fn.next_functions[0][0].name()
    assert_close(y, torch.nn.Conv3d.forward(layer, x), 2e-2)
