import numpy as np
import pytest
import torch

from viewaug import rotate_view
from viewaug.geometry.camera import rotation
from viewaug.synthetic.actions import perform
from viewaug.synthetic.camera import Camera, View
from viewaug.synthetic.render import Renderer
from viewaug.synthetic.scene import Scene


@pytest.mark.parametrize(("yaw", "pitch"), [(15.0, 0.0), (-12.0, 15.0)])
def test_a_warp_agrees_with_the_scene_rendered_from_the_rotated_camera(yaw, pitch):
    rng = np.random.default_rng(0)
    scene = Scene.random(rng)
    joints = perform("wave", scene.build, 8, 12, rng).joints[4:5]
    subject = np.array([0, 0.9, 0])
    first = Camera.orbiting(subject, View(0, 10), 2.6, 128, 55)
    pivot = first.see(subject)
    angles = torch.tensor([yaw]), torch.tensor([pitch])
    turned = rotation(*angles)[0].double().numpy() @ first.rotation
    second = Camera(turned, subject - turned.T @ pivot, first.K, 128, 128)
    (rgb, depth), (truth, _) = (
        Renderer(scene, camera).render(joints) for camera in (first, second)
    )
    if pitch > 0:
        assert second.position[1] > first.position[1]  # From above.

    video, truth = (torch.from_numpy(frames).movedim(-1, 0)[None] / 255 for frames in (rgb, truth))
    depth, K, pivot = (torch.tensor(array)[None].float() for array in (depth, first.K, pivot))

    def error(depth):
        warped, coverage = rotate_view(video, depth, K, *angles, pivot)
        assert (coverage > 0.5).float().mean() > 0.5
        return (warped - truth).abs().mean(1, keepdim=True)[coverage > 0.5].mean()

    assert error(depth) < 0.02
    assert error(depth) < error(torch.full_like(depth, 2.6)) / 3
