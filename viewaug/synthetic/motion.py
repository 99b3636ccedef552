"""One skeleton for every source of motion. Metres; y is up, and at rest +z is ahead, +x left."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np


class Joint(IntEnum):
    PELVIS = 0
    SPINE = 1
    NECK = 2
    HEAD = 3  # Its centre.
    LEFT_SHOULDER = 4
    LEFT_ELBOW = 5
    LEFT_WRIST = 6
    RIGHT_SHOULDER = 7
    RIGHT_ELBOW = 8
    RIGHT_WRIST = 9
    LEFT_HIP = 10
    LEFT_KNEE = 11
    LEFT_ANKLE = 12
    LEFT_TOE = 13
    RIGHT_HIP = 14
    RIGHT_KNEE = 15
    RIGHT_ANKLE = 16
    RIGHT_TOE = 17


FEET = [Joint.LEFT_ANKLE, Joint.LEFT_TOE, Joint.RIGHT_ANKLE, Joint.RIGHT_TOE]
MIRRORED = [
    Joint[{"LEFT": "RIGHT", "RIGHT": "LEFT"}.get(side, side) + joiner + part]
    for side, joiner, part in (joint.name.partition("_") for joint in Joint)
]
"""Each joint's twin on the other side."""
X, Y, Z = range(3)


@dataclass(frozen=True)
class Motion:
    """A person moving over the floor y = 0."""

    joints: np.ndarray
    """(T, len(Joint), 3) float32."""
    fps: float

    def resampled(self, fps: float) -> "Motion":
        """The same seconds at another frame rate."""
        last = len(self.joints) - 1
        positions = np.arange(0, last + 1e-6, self.fps / fps)
        before = positions.astype(int)
        blend = (positions - before).astype(np.float32)[:, None, None]
        after = np.minimum(before + 1, last)
        return Motion((1 - blend) * self.joints[before] + blend * self.joints[after], fps)


def rotation(axis: int, degrees: np.ndarray | float) -> np.ndarray:
    """Right-handed rotations about the axis X, Y or Z: (...) -> (..., 3, 3)."""
    radians = np.radians(degrees)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*np.shape(radians), 3, 3))
    matrices[..., axis, axis] = 1
    matrices[..., first, first] = matrices[..., second, second] = np.cos(radians)
    matrices[..., second, first] = np.sin(radians)
    matrices[..., first, second] = -matrices[..., second, first]
    return matrices


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., 3) to length one. Zero stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def leftward(joints: np.ndarray) -> np.ndarray:
    """The direction of the body's own left: (..., J, 3) -> (..., 3)."""
    left = joints[..., [Joint.LEFT_HIP, Joint.LEFT_SHOULDER], :]
    right = joints[..., [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER], :]
    return unit((left - right).sum(axis=-2))


def heading(joints: np.ndarray) -> np.ndarray:
    """Degrees that the body is turned to its left from facing +z: (..., J, 3) -> (...)."""
    left = leftward(joints)
    return np.degrees(np.arctan2(-left[..., Z], left[..., X]))


def canonical(joints: np.ndarray) -> np.ndarray:
    """Each pose with its pelvis at the origin, turned to face +z: (T, J, 3) -> (T, J, 3)."""
    centred = joints - joints[:, [Joint.PELVIS]]
    return (centred @ rotation(Y, heading(joints))).astype(np.float32)
