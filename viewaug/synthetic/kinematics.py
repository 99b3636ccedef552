"""From joint angles to joint positions, with the feet kept on the floor."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from viewaug.synthetic.motion import FEET, Joint, Motion, X, Y, Z, rotation

SIDES = ("left", "right")
_LIMB_LIMITS = {
    "arm_raise": (0, 175),  # From hanging to overhead.
    "arm_plane": (-55, 180),  # Where it is raised: across the chest < 0 ahead < 90 aside < behind.
    "arm_twist": (-90, 110),  # Positive turns a bent forearm outwards.
    "elbow": (0, 145),
    "hip_flex": (-35, 125),
    "hip_spread": (-10, 50),
    "knee": (0, 140),
}
LIMITS: dict[str, tuple[float, float]] = {
    "turn": (-np.inf, np.inf),
    "hop": (0, 0.4),  # Metres of air under the feet.
    "bend": (-20, 100),
    "tilt": (-40, 40),
    "twist": (-50, 50),
    "nod": (-30, 45),
    **{f"{side}_{name}": limits for side in SIDES for name, limits in _LIMB_LIMITS.items()},
}
"""The range of each angle, in degrees. Zero everywhere is standing upright, arms hanging."""

Angles = Mapping[str, np.ndarray | float]
"""Some of the angles in LIMITS, each a constant or (T,)."""

FOOT_RADIUS = 0.045


@dataclass(frozen=True)
class Build:
    """A body's proportions. All but the height are factors on an average adult."""

    height: float = 1.72
    legs: float = 1.0
    arms: float = 1.0
    shoulders: float = 1.0
    girth: float = 1.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Build":
        return cls(*rng.uniform([1.55, 0.95, 0.94, 0.9, 0.88], [1.88, 1.05, 1.06, 1.12, 1.25]))


def one_side(side: str, **angles: np.ndarray | float) -> Angles:
    return {f"{side}_{name}": values for name, values in angles.items()}


def both_sides(**angles: np.ndarray | float) -> Angles:
    return {**one_side("left", **angles), **one_side("right", **angles)}


def animate(angles: Angles, frames: int, fps: float, build: Build) -> Motion:
    """Pose a body. Angles are held within LIMITS; steps carry it along, around the origin."""
    held: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(frames))
    for name, values in angles.items():
        held[name] += np.clip(values, *LIMITS[name])
    joints = _articulate(held, build) * build.height
    joints += _carry(joints)[:, None]
    joints[..., Y] += held["hop"][:, None]
    return Motion(joints.astype(np.float32), fps)


def _articulate(angles: Mapping[str, np.ndarray], build: Build) -> np.ndarray:
    """(T, J, 3) about the pelvis, in units of body height."""
    joints = np.zeros((len(angles["turn"]), len(Joint), 3))

    def attach(joint: int, parent: int, frame: np.ndarray, *offset: float) -> None:
        joints[:, joint] = joints[:, parent] + frame @ np.array(offset)

    def trunk(share: float) -> np.ndarray:
        bend, tilt, twist = (share * angles[name] for name in ("bend", "tilt", "twist"))
        return hips @ rotation(X, bend) @ rotation(Z, -tilt) @ rotation(Y, twist)

    hips = rotation(Y, angles["turn"])
    chest = trunk(1)
    attach(Joint.SPINE, Joint.PELVIS, trunk(0.7), 0, 0.14, 0)
    attach(Joint.NECK, Joint.SPINE, chest, 0, 0.165, 0)
    attach(Joint.HEAD, Joint.NECK, chest @ rotation(X, angles["nod"]), 0, 0.1, 0.008)

    for side, sign in zip(SIDES, (1, -1), strict=True):
        limb = {name: angles[f"{side}_{name}"] for name in _LIMB_LIMITS}
        shoulder, hip = Joint[f"{side.upper()}_SHOULDER"], Joint[f"{side.upper()}_HIP"]

        # Undoing the plane's turn makes raising the arm a pure swing, with no twist of its own.
        arm = chest @ rotation(Y, sign * limb["arm_plane"]) @ rotation(X, -limb["arm_raise"])
        arm = arm @ rotation(Y, sign * (limb["arm_twist"] - limb["arm_plane"]))
        forearm = arm @ rotation(X, -limb["elbow"])
        attach(shoulder, Joint.NECK, chest, sign * 0.103 * build.shoulders, -0.025, 0)
        attach(shoulder + 1, shoulder, arm, 0, -0.168 * build.arms, 0)
        attach(shoulder + 2, shoulder + 1, forearm, 0, -0.15 * build.arms, 0)

        thigh = hips @ rotation(X, -limb["hip_flex"]) @ rotation(Z, sign * limb["hip_spread"])
        shin = thigh @ rotation(X, limb["knee"])
        # The ankle keeps the sole level for as long as it can.
        shin_pitch = limb["knee"] - limb["hip_flex"]
        foot = hips @ rotation(X, shin_pitch - np.clip(shin_pitch, -35, 40))
        attach(hip, Joint.PELVIS, hips, sign * 0.052, -0.02, 0)
        attach(hip + 1, hip, thigh, 0, -0.245 * build.legs, 0)
        attach(hip + 2, hip + 1, shin, 0, -0.24 * build.legs, 0)
        attach(hip + 3, hip + 2, foot, sign * 0.015, 0, 0.08)
    return joints


def _carry(joints: np.ndarray) -> np.ndarray:
    """(T, 3): the pelvis's path that keeps the lower foot on the floor and stops it sliding."""
    feet = joints[:, FEET]
    lowest = feet[..., Y].min(axis=1)
    load = np.exp((lowest[:, None] - feet[..., Y]) / 0.02)
    load /= load.sum(axis=1, keepdims=True)
    slide = np.diff(feet, axis=0, prepend=feet[:1])
    path = -(load[..., None] * slide).sum(axis=1).cumsum(axis=0)
    path -= path.mean(axis=0)
    path[:, Y] = FOOT_RADIUS - lowest
    return path
