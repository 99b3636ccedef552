import pytest
import torch

from viewaug.kernels import transformer
from viewaug.kernels.cpu import attention, rounding
from viewaug.perception.int8 import Int8Linear


@pytest.mark.parametrize(
    ("asking", "known", "heads", "depth"), [(1, 1, 1, 1), (3, 16, 2, 4), (51, 33, 3, 40)]
)
def test_attention_of_any_shape_with_scores_far_from_zero(asking, known, heads, depth):
    torch.manual_seed(0)
    queries, keys, values = (torch.randn(2, n, heads * depth) for n in (asking, known, known))
    given = queries + 5, keys - 5, values, heads
    expected = transformer.attend_reference(*given)
    torch.testing.assert_close(attention.attend(*given), expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize("width", [1, 7, 12, 80, 768])
def test_bytes_match_their_reference_and_keep_dot_products(width):
    torch.manual_seed(0)
    rows, gain, offset = torch.randn(9, width), torch.rand(width) + 0.5, torch.zeros(width)
    rows[0] = 0
    whole, steps = rounding.to_bytes(rows, gain, offset, 128, 127, transformer.MIXED)
    expected = transformer.to_bytes_reference(rows, gain, offset, 128, 127)
    torch.testing.assert_close(whole.float(), expected[0].float(), atol=1, rtol=0)
    torch.testing.assert_close(steps, expected[1])

    signed, others = rounding.to_bytes(rows, 1 / gain, offset, 0, 127, transformer.MIXED)
    products = (whole - 128.0) * steps[:, None] @ (signed.view(torch.int8) * others[:, None]).T
    assert (products - rows @ rows.T).abs().max() < 0.02 * width**0.5 * 4


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")
@pytest.mark.parametrize("width", [32, 768])
@torch.no_grad()
def test_products_of_bytes_do_not_overflow(width):
    torch.manual_seed(0)
    layer, tokens = torch.nn.Linear(width, 64), torch.randn(74, width)
    error = (Int8Linear(layer, tokens)(tokens) - layer(tokens)).norm() / layer(tokens).norm()
    assert error < 0.016
