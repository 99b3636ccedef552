import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import viewaug
from viewaug.perception.relative_depth import ClipScale, to_distance
from viewaug.perception.tweening import Keyframe, Tweener


def scene(left=10):
    """Inverse depth of a floor, and of a person in front of it."""
    disparity = np.tile(np.linspace(1, 3, 64, dtype=np.float32)[:, None], 64)
    disparity[16:48, left : left + 12] = 4
    return disparity


def distances(disparities):
    scale = ClipScale.fit(disparities)
    return np.stack([to_distance(scale.nearness(disparity), 2, 6) for disparity in disparities])


def warp(depth):
    picture = torch.rand(1, 3, 1, 16, 16, generator=torch.Generator().manual_seed(0))
    K = torch.tensor([[[60.0, 0, 31.5], [0, 60, 31.5], [0, 0, 1]]])
    still = picture.expand(-1, -1, len(depth), -1, -1)
    angles = torch.tensor([30.0]), torch.tensor([15.0])
    return viewaug.rotate_view(still, torch.from_numpy(depth)[None], K, *angles)[0]


def test_larger_values_are_nearer_and_the_range_is_bounded():
    (depth,) = distances([scene()])
    assert (depth[30, 15], depth[0, 0]) == pytest.approx((2, 6))
    assert (depth.min(), depth.max()) == pytest.approx((2, 6))


def test_scale_and_shift_do_not_change_the_warp():
    clip = [scene(10), scene(30)]
    changed = [3 * disparity + 5 for disparity in clip]
    torch.testing.assert_close(warp(distances(changed)), warp(distances(clip)), atol=1e-3, rtol=0)


@pytest.mark.parametrize("value", [0, 7.3, 1e6])
def test_a_constant_map_stays_finite(value):
    depth = distances([np.full((64, 64), value, np.float32)] * 2)
    assert (depth == 3).all()
    assert warp(depth).isfinite().all()


@given(st.lists(st.tuples(st.floats(0.1, 100), st.floats(-5, 5)), min_size=2, max_size=4))
def test_a_still_scene_with_a_gain_for_each_frame_warps_to_a_still_clip(gains):
    warped = warp(distances([gain * scene() + shift for gain, shift in gains]))
    assert (warped - warped[:, :, :1]).abs().max() < 1e-3


def test_someone_who_walks_in_does_not_move_the_background():
    empty, occupied = scene(left=64), scene()
    before, after = distances([empty, 0.4 * occupied + 2])
    assert after[:, 30:] == pytest.approx(before[:, 30:], rel=0.02)


def test_one_wild_pixel_does_not_flatten_the_rest():
    spiked = scene()
    spiked[0, 63] = 1000
    assert distances([spiked])[:, 1:] == pytest.approx(distances([scene()])[:, 1:], rel=0.02)


def test_depth_between_keyframes_moves_with_the_person():
    noise = np.random.default_rng(0).random((2, 128, 128), np.float32)
    wall, coat = (cv2.normalize(cv2.blur(n, (5, 5)), None, 0, 120, cv2.NORM_MINMAX) for n in noise)
    shape = np.zeros((128, 128), np.float32)
    shape[30:100, 30:62] = 1
    masks = [np.roll(shape, 3 * n, 1) for n in range(7)]
    greys = [
        np.where(mask, np.roll(coat, 3 * n, 1) + 130, wall).astype(np.uint8)
        for n, mask in enumerate(masks)
    ]
    keys = (Keyframe(n, greys[n], masks[n]) for n in (1, 5))
    maps = list(Tweener().every_frame(keys, greys))
    assert len(maps) == 7
    blended = (masks[1] + masks[5]) / 2
    assert np.abs(maps[3] - masks[3]).mean() < np.abs(blended - masks[3]).mean() / 3
