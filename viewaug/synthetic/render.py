"""Pictures and exact depth of a person in a room, from any pinhole camera."""

from dataclasses import replace

import cv2
import numpy as np

from viewaug.synthetic.body import limb_axes, limb_radii
from viewaug.synthetic.camera import Camera
from viewaug.synthetic.motion import Joint, leftward, unit
from viewaug.synthetic.raycast import FAR, lens_of, paint_limbs, trace_boxes, trace_limbs
from viewaug.synthetic.scene import Room, Scene

HAIR_RADIUS = 0.092
STRIPES = 0.09, np.inf


class Renderer:
    """One camera on one scene. The room is drawn once, for all the motions filmed in it."""

    def __init__(self, scene: Scene, camera: Camera) -> None:
        # Colour is also sampled at the pixels' corners, which smooths edges; depth is not mixed.
        shifted = camera.K + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
        corners = replace(camera, K=shifted, height=camera.height + 1, width=camera.width + 1)
        self._camera = camera
        self._centres, self._corners = _Samples(scene, camera), _Samples(scene, corners)

    def render(self, joints: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(T, J, 3) -> RGB uint8 (T, H, W, 3), and z-depth in metres, float32 (T, H, W)."""
        ends = self._camera.see(np.concatenate([limb_axes(joints), hair(joints)], axis=1))
        images, depths = self._centres.draw(ends)
        corners, _ = self._corners.draw(ends)
        for image, corner in zip(images, corners, strict=True):
            cv2.addWeighted(image, 0.6, cv2.blur(corner, (2, 2))[1:, 1:], 0.4, 0, dst=image)
        return images, np.where(depths < FAR, depths, 0)


def render_body(joints: np.ndarray, camera: Camera, girth: float = 1.0) -> np.ndarray:
    """One pose with nothing around it: (J, 3) -> z-depth, float32 (H, W), zero off the body."""
    depth = np.full((camera.height, camera.width), FAR, np.float32)
    ends = camera.see(limb_axes(joints[None])[0])
    radii = limb_radii(girth).astype(float)
    trace_limbs(ends, radii, lens_of(camera.K), depth, np.empty(depth.shape, np.int8))
    return np.where(depth < FAR, depth, 0)


class _Samples:
    """One ray through each pixel's centre."""

    def __init__(self, scene: Scene, camera: Camera) -> None:
        self.lens, self.cloth = lens_of(camera.K), scene.cloth
        self.light = tuple(camera.rotation @ scene.light)
        self.radii = np.append(limb_radii(scene.build.girth), HAIR_RADIUS)
        self.image, self.depth = _draw_room(scene.room, camera)

    def draw(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        images = np.repeat(self.image[None], len(poses), axis=0)
        depths = np.repeat(self.depth[None], len(poses), axis=0)
        owners = np.full(depths.shape, -1, np.int8)
        for ends, image, depth, owner in zip(poses, images, depths, owners, strict=True):
            trace_limbs(ends, self.radii, self.lens, depth, owner)
            paint_limbs(ends, self.lens, depth, owner, self.cloth, STRIPES, self.light, image)
        return images, depths


def hair(joints: np.ndarray) -> np.ndarray:
    """(T, 1, 2, 3): a cap on the top and back of the head, which shows the way it faces."""
    up = unit(joints[:, Joint.HEAD] - joints[:, Joint.NECK])
    back = joints[:, Joint.HEAD] - 0.018 * np.cross(leftward(joints), up)
    return np.stack([back, back + 0.032 * up], axis=1)[:, None]


def _draw_room(room: Room, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.indices((camera.height, camera.width))
    pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1).reshape(-1, 3)
    rays = pixels @ np.linalg.inv(camera.K).T @ camera.rotation
    origin = np.asarray(camera.position, float)
    depth, face = np.full(len(rays), FAR), np.zeros(len(rays), np.intp)
    trace_boxes(origin, rays, room.boxes, depth, face)

    # The offset keeps the floor from lying on the boundary between two layers of tiles.
    tiles = np.floor((origin + depth[:, None] * rays) / room.tile + 0.5).sum(axis=1) % 2
    image = room.colours.reshape(-1, 3)[face] * (1 - 0.08 * tiles[:, None])
    return image.astype(np.uint8).reshape(*rows.shape, 3), depth.astype("f4").reshape(rows.shape)
