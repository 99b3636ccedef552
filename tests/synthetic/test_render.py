import numpy as np
import pytest

from viewaug.synthetic.actions import perform
from viewaug.synthetic.body import limb_axes, limb_radii
from viewaug.synthetic.camera import DEPTH_VIEWS, TRAJECTORY_VIEWS, Camera, View, orthographic
from viewaug.synthetic.kinematics import Build
from viewaug.synthetic.motion import Joint
from viewaug.synthetic.render import Renderer, render_body
from viewaug.synthetic.scene import Scene
from viewaug.synthetic.sensor import degrade

JOINTS = perform("kick", Build(), 5, 2, np.random.default_rng(0)).joints


def camera(azimuth, elevation):
    return Camera.orbiting(JOINTS[0, Joint.PELVIS], View(azimuth, elevation), 3, 64, 45)


def back_projected(depth, camera):
    rows, columns = np.nonzero(depth)
    rays = np.stack([columns, rows, np.ones_like(rows)], axis=1) @ np.linalg.inv(camera.K).T
    return rays * depth[rows, columns, None] @ camera.rotation + camera.position


def test_there_are_18_and_180_views_and_the_first_faces_the_person():
    assert (len(set(TRAJECTORY_VIEWS)), len(set(DEPTH_VIEWS))) == (18, 180)
    own_left_up_ahead = orthographic(np.eye(3), TRAJECTORY_VIEWS[0])
    np.testing.assert_allclose(own_left_up_ahead, np.diag([1, -1, -1]), atol=1e-9)


@pytest.mark.parametrize("view", [(0, 0), (100, 20), (215, 55)])
def test_depth_lies_on_the_limbs_from_any_side(view):
    points = back_projected(render_body(JOINTS[2], camera(*view)), camera(*view))[:, None]
    start, end = limb_axes(JOINTS)[2].transpose(1, 0, 2)
    span = end - start
    along = np.clip(((points - start) * span).sum(-1) / (span**2).sum(-1), 0, 1)
    outside = np.linalg.norm(points - start - along[..., None] * span, axis=-1) - limb_radii()
    assert len(points) > 100
    np.testing.assert_allclose(outside.min(axis=1), 0, atol=1e-3)


def test_colour_changes_only_where_depth_does_and_the_floor_is_level():
    above = camera(30, 50)
    images, depths = Renderer(Scene.random(np.random.default_rng(0)), above).render(JOINTS)
    recoloured = np.abs(images[0].astype(int) - images[2]).max(axis=-1) > 60
    assert recoloured.sum() > 10
    assert (depths[0] != depths[2])[recoloured].mean() > 0.9
    np.testing.assert_allclose(back_projected(depths[0], above)[-64:, 1], 0, atol=1e-3)


def test_the_sensor_errs_by_centimetres_and_more_when_far():
    def error(metres):
        sensed = degrade(np.full((60, 60), metres, np.float32), np.random.default_rng(0))
        return np.abs(sensed[sensed > 0] - metres).mean()

    assert 0 < 3 * error(2) < error(4) < 0.05
