"""Depth images of a lone body, with the faults of a consumer depth camera."""

import numpy as np

from viewaug.synthetic.camera import Camera, View
from viewaug.synthetic.motion import Joint
from viewaug.synthetic.render import render_body

FIELD = 2.7
"""Metres across the image, at the body: any pose fits."""


def sense(
    joints: np.ndarray, view: View, size: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """One pose, (J, 3), on a body of any girth -> noisy depth in metres, and the focal length.

    The image is cut down from (size, size) to the body. Zero means missing.
    """
    distance = rng.uniform(2.2, 4)
    fov = 2 * np.degrees(np.arctan(FIELD / 2 / distance))
    camera = Camera.orbiting(joints[Joint.PELVIS], view, distance, size, fov)
    depth = render_body(joints, camera, girth=rng.uniform(0.85, 1.4))
    rows, columns = np.flatnonzero(depth.any(axis=1)), np.flatnonzero(depth.any(axis=0))
    body = depth[max(rows[0] - 2, 0) : rows[-1] + 3, max(columns[0] - 2, 0) : columns[-1] + 3]
    return degrade(body, rng), camera.K[0, 0]


def degrade(depth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give exact (H, W) depth in metres ragged edges, noise, steps and holes."""
    height, width = depth.shape
    jitter = np.rint(rng.uniform(0.1, 0.45) * rng.standard_normal((2, height, width), np.float32))
    rows = np.clip(np.arange(height)[:, None] + jitter[0].astype(int), 0, height - 1)
    columns = np.clip(np.arange(width) + jitter[1].astype(int), 0, width - 1)
    depth = depth[rows, columns]

    # A structured-light sensor measures disparity, so its errors grow with the depth squared.
    seen = depth > 0
    step = rng.uniform(0.001, 0.004)
    disparity = 1 / depth[seen] + rng.normal(0, step / 2, seen.sum())
    depth[seen] = 1 / (step * np.maximum(np.rint(disparity / step), 1))

    for row, column, extent in rng.random((rng.integers(4), 3)) * [height, width, height / 14]:
        depth[int(row) : int(row + extent), int(column) : int(column + extent)] = 0
    return depth
