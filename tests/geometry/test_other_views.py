import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from viewaug import rotate_view
from viewaug.geometry.controls import AffineView
from viewaug.geometry.pivot import subject_pivot
from viewaug.geometry.subject_view import SubjectView
from viewaug.kernels.zbuffer import zbuffer, zbuffer_reference

K = torch.tensor([[[60.0, 0, 31.5], [0, 60, 23.5], [0, 0, 1]]])
PIVOT = torch.tensor([[0, 0, 3.0]])


def angles(yaw, pitch):
    return torch.tensor([float(yaw)]), torch.tensor([float(pitch)])


@pytest.fixture
def scene():
    """A white board at the pivot, before a grey wall."""
    video, depth = torch.full((1, 3, 1, 48, 64), 0.2), torch.full((1, 1, 48, 64), 6.0)
    video[..., 10:30, 36:48], depth[..., 10:30, 36:48] = 1, 3
    return video, depth


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 4), st.integers(0, 99))
def test_the_zbuffer_kernel_agrees_with_its_reference(height, width, layers, seed):
    torch.manual_seed(seed)
    depth = ((0.5 + torch.rand(3, width, height)) * (torch.rand(width, height) > 0.2)).mT
    projection = torch.eye(3, 4) + torch.randn(3, 3, 4) * torch.tensor([[0.3], [0.3], [0.03]])
    arguments = depth, projection, layers, 0.02
    assert torch.equal(zbuffer(*arguments), zbuffer_reference(*arguments))


def test_the_subject_stays_and_the_wall_goes_at_zero_rotation(scene):
    video, depth = scene
    warped = SubjectView().warp(video, *angles(0, 0), depth, K, PIVOT)
    torch.testing.assert_close(warped, torch.where(video == 1, video, video.mean()))


@pytest.mark.parametrize("turn", [(40, 0), (-35, 45)])
@pytest.mark.parametrize(("view", "focal"), [(SubjectView(), 30), (AffineView(), 3000)])
def test_a_view_moves_the_subject_as_the_layer_does(scene, turn, view, focal):
    """Thickness is least through a wide lens, and a 2D warp is exact through a long one."""
    video, depth = scene
    lens = K.where(K != 60, focal)
    expected = rotate_view(video, depth, lens, *angles(*turn), PIVOT)[0][0, 0] > 0.6
    warped = view.warp(video, *angles(*turn), depth, lens, PIVOT)[0, 0] > 0.6
    assert (warped & expected).sum() / (warped | expected).sum() > 0.75


def test_a_sheet_seen_edge_on_has_a_side(scene):
    video, depth = (tensor.roll(-10, -1) for tensor in scene)
    side = SubjectView().warp(video, *angles(90, 0), depth, K, PIVOT)[0, 0, 0] == 1
    assert side.any(0).sum() >= 3


def test_someone_who_walks_past_the_camera_is_whole_in_every_frame():
    distances = [5, 4, 3, 2]
    video, depth = torch.full((1, 3, 4, 48, 64), 0.2), torch.full((1, 4, 48, 64), 9.0)
    for frame, distance in enumerate(distances):
        half, middle = 24 // distance, 8 + 12 * frame
        body = ..., frame, slice(24 - half, 24 + half), slice(middle - half, middle + half)
        video[body], depth[body] = 1, distance
    assert subject_pivot(depth, K, video)[0, 2] == pytest.approx(3.5, abs=0.3)
    warped = SubjectView().warp(video, *angles(0, 0), depth, K, None)
    assert torch.equal(warped == 1, video == 1)


@pytest.mark.parametrize("value", [0, math.nan, 1e-6, 1e6])
def test_any_depth_and_angle_give_finite_pictures(scene, value):
    video, depth = scene
    for view in SubjectView(yaw=(90, 90)), AffineView(yaw=(90, 90)):
        assert view(video, torch.full_like(depth, value), K).isfinite().all()


def test_the_subject_view_reads_nothing_on_the_host(scene):
    assert SubjectView()(*(tensor.to("meta") for tensor in (*scene, K))).shape == scene[0].shape
