"""What every reader of Northwestern-UCLA's Kinect skeletons must know of the usual copy."""

import re

import numpy as np

KEY = re.compile(r"a(?P<action>\d+)_s(?P<subject>\d+)_e\d+_v(?P<view>\d+)")
_SEAM = 2.5
"""A step this many times the one from the last frame to the first is where a clip really starts."""


def in_order(joints: np.ndarray) -> np.ndarray:
    """(T,J,3). The copy sorts frames by name, so one clip in 13 has frame 1000 before frame 999.

    It is not for other data, in which a take that ends in its first pose would be cut in two.
    """
    steps = np.linalg.norm(joints - np.roll(joints, 1, axis=0), axis=2).mean(axis=1)
    return np.roll(joints, -steps.argmax(), axis=0) if steps.max() > _SEAM * steps[0] else joints
