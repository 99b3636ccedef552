"""Following one person's joints from frame to frame, starting and recovering from their box."""

import math
from itertools import cycle
from typing import NamedTuple

import numpy as np

from viewaug.perception.pose import MARGIN, Estimator, Pose, Region
from viewaug.perception.sightings import GLIMPSED, Sightings

_PRESENT = 0.2
"""The least `Pose.presence` that counts. It is low because a detector has seen somebody too."""

_TURNS = tuple(map(math.radians, (60, -60, 120, -120, 180)))
"""The network expects the head at the top, so a body that lies or hangs has to be turned."""

_STRAY = 0.15
"""How far outside its box, in the box's longer side, the middle of a skeleton may lie."""

_SHRUNK = 0.4
"""A skeleton that spans less of its box than this has settled on a part of the person."""


class Cue(NamedTuple):
    """Where a detector puts the person in a frame."""

    box: np.ndarray
    """Left, top, right and bottom, in pixels."""
    fresh: bool
    """Whether it comes from about this moment, and so overrules a track that has left it."""


def cues(sightings: Sightings, times: np.ndarray, size: tuple[int, int]) -> list[Cue | None]:
    """One for each of the `times`, or None while the picture of this width and height is empty."""
    if not len(sightings.times):  # The picture is a crop of someone already.
        fresh = np.diff(times.astype(int), prepend=0) > 0
        return [Cue(np.array([0.0, 0, *size]), new) for new in fresh]
    boxes = sightings.main_person()
    boxes = sightings.main_person(GLIMPSED) if boxes is None else boxes
    if boxes is None:
        return [None] * len(times)
    seen = [len(people) > 0 for people in sightings.sure(GLIMPSED)]
    occupied = np.interp(times, sightings.times, seen) > 0
    between = np.column_stack([np.interp(times, sightings.times, edge) for edge in boxes.T])
    fresh = np.zeros(len(times), bool)
    fresh[np.interp(sightings.times, times, range(len(times))).round().astype(int)] = True
    return [Cue(between[i], fresh[i]) if occupied[i] else None for i in range(len(times))]


class PoseTracker:
    """Call it with each frame in turn. It runs the network once while it holds the person."""

    def __init__(self, estimate: Estimator) -> None:
        self.estimate = estimate
        self.region: Region | None = None
        self.turns = cycle(_TURNS)

    def __call__(self, frame: np.ndarray, cue: Cue) -> Pose | None:
        """The pose in a frame (H,W,3), or None if nobody is found."""
        pose = self._found(frame, self.region) if self.region else None
        if not pose or (cue.fresh and not _inside(pose, cue.box)):
            pose = self._start(frame, cue.box) or pose
        self.region = pose.region if pose else None
        return pose

    def forget(self) -> None:
        self.region = None

    def _start(self, frame: np.ndarray, box: np.ndarray) -> Pose | None:
        left, top, right, bottom = box
        side = MARGIN * math.hypot(right - left, bottom - top)
        upright = Region((left + right) / 2, (top + bottom) / 2, side)
        pose = self._found(frame, upright)
        pose = pose or self._found(frame, upright._replace(angle=next(self.turns)))
        # A box is not centred on the hips, so the first look only says where to look.
        return pose and (self._found(frame, pose.region) or pose)

    def _found(self, frame: np.ndarray, region: Region) -> Pose | None:
        pose = self.estimate(frame, region)
        return pose if pose.presence >= _PRESENT else None


def _inside(pose: Pose, box: np.ndarray) -> bool:
    """Whether the joints that are in view belong to the person in the box."""
    seen = pose.pixels[pose.visibility >= np.median(pose.visibility)]
    middle, side = seen.mean(axis=0), (box[2:] - box[:2]).max()
    stray = np.maximum(box[:2] - middle, middle - box[2:]).max()
    return stray <= _STRAY * side and np.ptp(pose.pixels, axis=0).max() >= _SHRUNK * side
