"""Following everybody in a video or a live stream, each under a number of their own."""

from collections.abc import Callable
from itertools import count

import cv2
import numpy as np

from viewaug.perception.boxes import distinct, room_around
from viewaug.perception.linking import MEMORY, Linker, Track
from viewaug.perception.route import Step, as_box
from viewaug.perception.sightings import GLIMPSED, SURE

RATE = 2.0
"""Looks a second that are enough to keep walkers apart."""

_EDGE = 0.02
"""Someone last seen within this share of the frame's side has left, and is not merely hidden."""

_BINS = 4
"""For each of red, green and blue."""


class PeopleTracker:
    """Call it with about `RATE` frames a second, in order. It never looks ahead."""

    def __init__(self, find: Callable[[np.ndarray, float], np.ndarray], first: int = 1) -> None:
        """`find` takes a frame and its time, and returns what a `Detector` does."""
        self._find, self._link, self._counter = find, Linker(SURE), count(first)
        self._numbers: dict[Track, int] = {}
        self._glimpsed: dict[Track, Step] = {}

    def __call__(self, frame: np.ndarray, time: float) -> list[tuple[int, Step]]:
        """The number and place of each person in a uint8 RGB frame (H,W,3).

        One sighting may be the detector's mistake, so a newcomer's first comes with their second.
        """
        size = frame.shape[1], frame.shape[0]
        scale = np.tile(size, 2)
        found = self._find(frame, time)
        found = distinct(found[found[:, 4] >= GLIMPSED]) * np.r_[scale, 1]
        found = found[
            np.argsort(found[:, 0])
        ]  # Those who come together are numbered from the left.
        colours = np.array([_colours(frame, box) for box in found]).reshape(
            len(found), 2 * _BINS**3
        )
        # Whoever next comes through the same door may well wear the same colours.
        self._link.tracks = [
            track
            for track in self._link.tracks
            if time - track.time <= MEMORY
            or _EDGE < track.box[0] / size[0] < track.box[2] / size[0] < 1 - _EDGE
        ]
        tracks = self._link(time, found, colours)

        steps, glimpsed = [], {}
        for row, track in tracks.items():
            others = found[[other for other in tracks if other != row], :4]
            room = room_around(track.box, others, size)
            step = Step(time, as_box(track.box / scale), as_box(room / scale))
            if track in self._glimpsed:
                self._numbers[track] = next(self._counter)
                steps.append((self._numbers[track], self._glimpsed[track]))
            if track in self._numbers:
                steps.append((self._numbers[track], step))
            else:
                glimpsed[track] = step
        self._glimpsed = glimpsed
        self._numbers = {t: n for t, n in self._numbers.items() if t in self._link.tracks}
        return steps


def _colours(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Histograms of the upper and the lower half of a box's middle, where the clothes are."""
    left, top, right, bottom = box[:4]
    margin = (right - left) / 4
    columns = slice(int(left + margin), int(right - margin) + 1)
    patch = frame[min(int(top), len(frame) - 1) : int(bottom) + 1, columns]
    pixels = cv2.resize(patch, (16, 48), interpolation=cv2.INTER_NEAREST).reshape(2, -1, 3)
    # Each pixel is shared between its two nearest bins, so that light changes them smoothly.
    shares = (1 - np.abs(pixels[..., None] / 255 * (_BINS - 1) - np.arange(_BINS))).clip(min=0)
    counts = np.einsum("hpr,hpg,hpb->hrgb", *shares.transpose(2, 0, 1, 3))
    return counts.ravel() / counts.sum()
