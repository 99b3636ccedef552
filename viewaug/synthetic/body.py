"""Flesh on the skeleton: each limb is a cylinder with round ends."""

from typing import NamedTuple

import numpy as np

from viewaug.synthetic.kinematics import FOOT_RADIUS
from viewaug.synthetic.motion import Joint, Motion, unit


class Limb(NamedTuple):
    part: str
    start: np.ndarray
    """(J,) weights on the joints, which sum to one."""
    end: np.ndarray
    radius: float


def _limbs() -> list[Limb]:
    at = dict(zip((joint.name.lower() for joint in Joint), np.eye(len(Joint)), strict=True))
    neck, head = at["neck"], at["head"]
    limbs = [
        Limb("head", 0.84 * head + 0.16 * neck, 1.12 * head - 0.12 * neck, 0.088),
        Limb("neck", neck, head, 0.052),
        Limb("torso", at["left_shoulder"], at["right_shoulder"], 0.058),
    ]
    for side in ("left", "right"):
        shoulder, elbow, wrist, hip, knee, ankle, toe = (
            at[f"{side}_{name}"]
            for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle", "toe")
        )
        # The trunk is wider than it is deep, so it is two columns side by side.
        loin = 0.55 * hip + 0.3 * at["pelvis"] + 0.15 * at["spine"]
        waist = at["spine"] + 0.13 * (shoulder - neck) + 0.3 * (hip - at["pelvis"])
        breast = 0.36 * shoulder + 0.42 * neck + 0.22 * at["spine"]
        limbs += [
            Limb("torso", loin, waist, 0.108),
            Limb("torso", waist, breast, 0.108),
            Limb("upper_arm", shoulder, elbow, 0.052),
            Limb("forearm", elbow, wrist, 0.042),
            Limb("hand", 1.15 * wrist - 0.15 * elbow, 1.45 * wrist - 0.45 * elbow, 0.038),
            Limb("thigh", hip, knee, 0.08),
            Limb("shin", knee, 0.94 * ankle + 0.06 * knee, 0.058),
            Limb("foot", ankle, toe, FOOT_RADIUS),
        ]
    return limbs


LIMBS = _limbs()
_AXES = np.array([(limb.start, limb.end) for limb in LIMBS], np.float32).reshape(-1, len(Joint))
_RADII = np.array([limb.radius for limb in LIMBS], np.float32)
_FLESHY = np.array([limb.part not in ("head", "hand", "foot") for limb in LIMBS])


def limb_axes(joints: np.ndarray) -> np.ndarray:
    """Both ends of each limb: (T, J, 3) -> (T, len(LIMBS), 2, 3)."""
    return (_AXES @ joints).reshape(len(joints), len(LIMBS), 2, 3)


def limb_radii(girth: float = 1.0) -> np.ndarray:
    """(len(LIMBS),) metres."""
    return np.where(_FLESHY, _RADII * np.float32(girth), _RADII)


class Surface(NamedTuple):
    points: np.ndarray
    """(T, P, 3)"""
    normals: np.ndarray
    """(T, P, 3), outwards. A point faces a camera if its normal, seen from there, has z < 0."""


def surface_points(motion: Motion, count: int, rng: np.random.Generator) -> Surface:
    """Points spread over the cylinders by area. Each stays on its spot as the limb moves."""
    ends = limb_axes(motion.joints)
    spans = ends[:, :, 1] - ends[:, :, 0]
    across = _untwisted(unit(spans))
    around = np.cross(unit(spans), across)

    areas = _RADII * (np.linalg.norm(spans, axis=-1).mean(axis=0, dtype=float) + _RADII)
    limb = rng.choice(len(LIMBS), count, p=areas / areas.sum())
    along, angle = rng.random((2, count, 1), np.float32)
    angle *= 2 * np.pi
    normals = np.cos(angle) * across[:, limb] + np.sin(angle) * around[:, limb]
    points = ends[:, limb, 0] + along * spans[:, limb] + _RADII[limb, None] * normals
    return Surface(points, normals)


def _untwisted(axes: np.ndarray) -> np.ndarray:
    """A perpendicular to each of the (T, N, 3) axes, carried from frame to frame without spin."""
    across = np.empty_like(axes)
    previous = np.eye(3, dtype=axes.dtype)[np.abs(axes[0]).argmin(axis=-1)]
    for frame, axis in enumerate(axes):
        previous = unit(previous - axis * (previous * axis).sum(axis=-1, keepdims=True))
        across[frame] = previous
    return across
