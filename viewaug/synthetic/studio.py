"""Filming the built-in data.

In one session a subject performs every action, in the same clothes and room, before the same
camera and for the same time. So nothing but the motion can tell one action from another.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from viewaug.synthetic.actions import ACTIONS, perform
from viewaug.synthetic.camera import Camera, View
from viewaug.synthetic.kinematics import Build
from viewaug.synthetic.scene import Scene

VERSION = 1
"""Part of the data's folder name. Raise it when the same settings would give other pictures."""
CAMERAS = {1: View(0, 8), 2: View(45, 12), 3: View(90, 12), 4: View(15, 50)}
FOV = 42.0


class Session(NamedTuple):
    subject: int
    camera: int
    take: int


def film(
    session: Session, size: int, fps: float, seed: int
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each action's name, RGB uint8 (T, H, W, 3) and depth in metres (T, H, W)."""
    from viewaug.synthetic.render import Renderer  # Numba loads only when there is work for it.

    build = Build.random(np.random.default_rng([seed, session.subject]))
    rng = np.random.default_rng([seed, *session])
    scene = Scene.random(rng, build)
    target = build.height * rng.uniform([-0.05, 0.54, -0.05], [0.05, 0.58, 0.05])
    view = View(*(CAMERAS[session.camera] + rng.uniform(-4, 4, 2)))
    distance = build.height * rng.uniform(1.68, 1.85)
    renderer = Renderer(scene, Camera.orbiting(target, view, distance, size, FOV))
    frames = max(round(rng.uniform(2, 2.3) * fps), 1)
    for action in ACTIONS:
        yield action, *renderer.render(perform(action, build, frames, fps, rng).joints)
