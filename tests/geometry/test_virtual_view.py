import pytest
import torch

from viewaug import UserError, VirtualView, rotate_view


@pytest.fixture
def scene():
    """Two copies of one still clip."""
    torch.manual_seed(0)
    K = torch.tensor([[16.0, 0, 7.5], [0, 16, 7.5], [0, 0, 1]])
    features, depth = torch.rand(1, 3, 1, 8, 8), 2 + torch.rand(1, 1, 16, 16)
    return features.repeat(2, 1, 3, 1, 1), depth.repeat(2, 3, 1, 1), K.repeat(2, 1, 1)


def test_each_clip_and_view_has_one_rotation_for_all_its_frames(scene):
    warped = VirtualView(40, views=2)(*scene)
    torch.testing.assert_close(warped, warped[:, :, :1].expand(4, 3, 3, 8, 8))
    assert torch.pdist(warped.flatten(1)).min() > 0.1


def test_yaw_and_pitch_set_one_axis_each(scene):
    expected, _ = rotate_view(*scene, torch.full((2,), 30.0), torch.full((2,), -10.0))
    torch.testing.assert_close(VirtualView(yaw=[30, 30], pitch=(-10, -10))(*scene), expected)
    assert VirtualView(20, pitch=[0, 50]).yaw == (-20, 20)


def test_evaluation_and_zero_angle_need_no_depth(scene):
    assert VirtualView().eval()(scene[0]) is scene[0]
    assert VirtualView(0)(scene[0]) is scene[0]


@pytest.mark.parametrize("bad", [{"max_angle": -5}, {"views": 0}, {"yaw": 30}, {"pitch": [9, 1]}])
def test_bad_settings_are_named(bad):
    with pytest.raises(UserError, match=next(iter(bad))):
        VirtualView(**bad)
