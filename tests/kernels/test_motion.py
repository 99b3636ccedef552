import torch
from hypothesis import given
from hypothesis import strategies as st

from viewaug.kernels.motion import paint_motion, paint_motion_reference

TINTS = torch.tensor([[1.0, -1, 0], [0.5, 0.5, -1]])


@given(st.integers(1, 5), st.integers(1, 20), st.integers(1, 20), st.booleans())
def test_the_kernel_agrees_with_its_reference(frames, height, width, channels_first):
    torch.manual_seed(0)
    clips = torch.rand(3, 3, frames, height, width).movedim(1, -1)
    arguments = clips if channels_first else clips.contiguous(), TINTS, 1.3, -0.6
    torch.testing.assert_close(paint_motion(*arguments), paint_motion_reference(*arguments))


def test_only_what_changes_is_tinted():
    clips = torch.full((1, 4, 2, 2, 3), 0.5)
    clips[0, 3, 0, 0] = 0.9
    painted = paint_motion(clips, TINTS, 2, -1)
    assert not painted[0, :, 1].any()
    torch.testing.assert_close(painted[0, 0, 0, 0], 0.5 * TINTS[0])
    torch.testing.assert_close(painted[0, 3, 0, 0], 0.8 + 0.75 * TINTS[0] + 0.8 * TINTS[1])


def test_a_saliency_map_reaches_the_pixels():
    clips = torch.rand(1, 3, 4, 4, 3, requires_grad=True)
    paint_motion(clips, TINTS, 1, 0).square().sum().backward()
    assert clips.grad.count_nonzero() == clips.numel()
