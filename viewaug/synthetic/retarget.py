"""Moving recorded skeletons, whatever their joints and units, onto the one used here."""

import re
from pathlib import Path

import numpy as np

from viewaug.errors import UserError
from viewaug.synthetic.bvh import Capture
from viewaug.synthetic.kinematics import FOOT_RADIUS, SIDES, Build, animate
from viewaug.synthetic.motion import FEET, Joint, Motion, X, Y, Z, rotation, unit

# The names in the usual conversions of CMU's data, and Mixamo's. The earliest match wins:
# where there is a LeftArm, LeftShoulder is the collarbone.
_BVH_NAMES = {
    "shoulder": ["arm", "uparm", "upperarm", "shldr", "humerus", "shoulder"],
    "elbow": ["forearm", "lowarm", "lowerarm", "radius", "elbow"],
    "wrist": ["wrist", "hand"],
    "hip": ["upleg", "upperleg", "thigh", "femur", "hip"],
    "knee": ["lowleg", "lowerleg", "shin", "calf", "tibia", "knee", "leg"],
    "ankle": ["ankle", "foot"],
}
_KINECT_JOINTS = [0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 15, 16, 17, 18, 19]
_PARENTS = [-1, 0, 1, 2, 2, 4, 5, 2, 7, 8, 0, 10, 11, 12, 0, 14, 15, 16]
_STANDING = animate({}, 1, 1, Build()).joints[0]
_LEG_BONES = [Joint.LEFT_KNEE, Joint.LEFT_ANKLE, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE]


def from_bvh(capture: Capture, path: Path) -> Motion:
    plain = [re.sub(r".*:|[\W_]", "", name.lower()) for name in capture.names]

    def find(joint: str, names: list[str]) -> int:
        for name in names:
            if name in plain:
                return plain.index(name)
        raise UserError(
            f"{path} has no {joint} joint. Name it one of {', '.join(names[:4])}, "
            "or remove this file."
        )

    index = np.zeros(len(Joint), int)
    index[Joint.HEAD] = find("head", ["head"])
    for side in SIDES:
        for part, names in _BVH_NAMES.items():
            sided = [prefix + name for name in names for prefix in (side, side[0])]
            index[Joint[f"{side}_{part}".upper()]] = find(f"{side} {part}", sided)
        ankle = index[Joint[f"{side}_ankle".upper()]]
        toe = capture.parents.index(ankle) if ankle in capture.parents else ankle
        index[Joint[f"{side}_toe".upper()]] = toe

    positions = _without_calibration_pose(capture)
    index[Joint.SPINE] = _middle_of_spine(capture, index)
    return _fit(positions[:, index], capture.fps, str(path))


def from_kinect(skeletons: np.ndarray, fps: float, name: str) -> Motion:
    """(T, 20 or 25, 3) in the frame of a camera that may be tilted, y up."""
    if skeletons.shape[1:] not in ((20, 3), (25, 3)) or not len(skeletons):
        raise UserError(
            f"{name} has shape {skeletons.shape}. Give Kinect skeletons: (frames, 20 or 25, 3)."
        )
    if skeletons.dtype.kind not in "fiu" or not np.isfinite(skeletons).all():
        raise UserError(f"{name} has values that are not finite numbers. Repair or remove it.")
    return _fit(_levelled(skeletons[:, _KINECT_JOINTS].astype(float)), fps, name)


def _without_calibration_pose(capture: Capture) -> np.ndarray:
    """Many conversions open on a T-pose, and leap out of it within a tenth of a second."""
    steps = np.linalg.norm(np.diff(capture.positions, axis=0), axis=-1).mean(axis=1)
    opening, rest = np.split(steps, [int(np.ceil(capture.fps / 10))])
    leaps = np.flatnonzero(opening > 1.3 * np.quantile(rest, 0.98)) if len(rest) else rest
    return capture.positions[leaps[-1] + 1 :] if len(leaps) else capture.positions


def _middle_of_spine(capture: Capture, index: np.ndarray) -> int:
    spine = [int(index[Joint.HEAD])]
    while spine[-1] > 0:
        spine.append(capture.parents[spine[-1]])
    corners = index[[Joint.LEFT_HIP, Joint.RIGHT_HIP, Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]]
    pose = capture.positions[0]
    return spine[np.linalg.norm(pose[spine] - pose[corners].mean(axis=0), axis=-1).argmin()]


def _levelled(joints: np.ndarray) -> np.ndarray:
    """Undo the camera's tilt, taking the person to be upright when most stretched out."""
    body = joints[:, Joint.HEAD] - joints[:, [Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE]].mean(axis=1)
    length = np.linalg.norm(body, axis=-1)
    up = body[length >= np.quantile(length, 0.75)].mean(axis=0)
    return joints @ rotation(X, np.degrees(np.arctan2(up[Z], up[Y])))


def _fit(source: np.ndarray, fps: float, name: str) -> Motion:
    """Keep the direction of each bone, and give it the length that it has in an average adult."""
    lengths = np.linalg.norm(_STANDING - _STANDING[_PARENTS], axis=-1)
    legs = np.linalg.norm((source - source[:, _PARENTS])[:, _LEG_BONES], axis=-1)
    if not np.median(legs) > 0:
        raise UserError(f"{name} holds no body: its legs have no length. Repair or remove it.")
    source = source * lengths[_LEG_BONES].mean() / np.median(legs, axis=0).mean()

    # Skeletons disagree on where the pelvis and the neck are, but not on hips and shoulders.
    hips = source[:, [Joint.LEFT_HIP, Joint.RIGHT_HIP]].mean(axis=1)
    shoulders = source[:, [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]].mean(axis=1)
    up = unit(shoulders - hips)
    source[:, Joint.PELVIS], source[:, Joint.NECK] = hips + 0.034 * up, shoulders + 0.043 * up
    # A spine joint lies behind the trunk's axis, by an amount that depends on the skeleton.
    source[:, Joint.SPINE] = (source[:, Joint.SPINE] + hips + shoulders) / 3

    bones = unit(source - source[:, _PARENTS]) * lengths[:, None]
    joints = source.copy()
    for joint, parent in list(enumerate(_PARENTS))[1:]:
        joints[:, joint] = joints[:, parent] + bones[:, joint]
    joints[..., Y] += FOOT_RADIUS - np.quantile(joints[:, FEET, Y].min(axis=1), 0.2)
    return Motion(joints.astype(np.float32), fps)
