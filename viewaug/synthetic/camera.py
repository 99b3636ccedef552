"""Cameras in the world of the motions. In a camera's frame x is right, y down and z forward."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewaug.synthetic.motion import X, Y, rotation


class View(NamedTuple):
    """A direction to look from, in degrees. (0, 0) faces the person, level with them."""

    azimuth: float
    """Positive goes round to the person's left."""
    elevation: float
    """Positive looks from above."""

    @property
    def rotation(self) -> np.ndarray:
        """(3, 3), from the world to the camera."""
        return rotation(X, 180 + self.elevation) @ rotation(Y, -self.azimuth)


TRAJECTORY_VIEWS = [View(around, up) for up in (0, 30, 60) for around in range(0, 360, 60)]
"""The 18 views of the transfer model. The first is the frontal one."""
DEPTH_VIEWS = [View(around, up) for up in (0, 10, 20, 35, 55) for around in range(0, 360, 10)]
"""The 180 views of the pose model."""


def orthographic(points: np.ndarray, view: View) -> np.ndarray:
    """Points or directions, (..., 3), as seen from `view`: right, down and away, in metres."""
    return points @ view.rotation.T.astype(points.dtype)


def pinhole(size: int, fov: float) -> np.ndarray:
    """K of a square image that spans `fov` degrees. The first pixel's centre is (0, 0)."""
    focal, centre = size / 2 / np.tan(np.radians(fov) / 2), (size - 1) / 2
    return np.array([[focal, 0, centre], [0, focal, centre], [0, 0, 1]])


@dataclass(frozen=True)
class Camera:
    """A pinhole camera, which sees the world's point P at `rotation @ (P - position)`."""

    rotation: np.ndarray
    position: np.ndarray
    K: np.ndarray
    height: int
    width: int

    @classmethod
    def orbiting(
        cls, target: np.ndarray, view: View, distance: float, size: int, fov: float
    ) -> "Camera":
        """A square camera that looks at `target` from `distance` metres."""
        turn = view.rotation
        return cls(turn, target - distance * turn[2], pinhole(size, fov), size, size)

    def see(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) in the world -> (..., 3) in this camera's frame."""
        return (points - self.position) @ self.rotation.T
