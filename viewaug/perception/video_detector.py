"""Everybody's boxes in each frame of a video, from a detector that runs only when it must."""

import numpy as np

from viewaug.perception.change import changed, thumbnail
from viewaug.perception.detectors import DETECTION_SIDE, Detector

_LONGEST_REST = 10.0
"""Seconds after which the detector looks again, whatever has happened."""

_FEWEST_CELLS = 6


class VideoDetector:
    """Call it with the frames of one video, in order. Not to be shared between threads.

    A frame is compared with the one that the detector saw last, so slow changes add up.
    """

    def __init__(self, detector: Detector, side: int = DETECTION_SIDE) -> None:
        self._detector, self._side = detector, side
        self._seen, self._time = np.empty((0, 0, 3), np.float32), -np.inf
        self._found = np.empty((0, 5), np.float32)

    def __call__(self, frame: np.ndarray, time: float) -> np.ndarray:
        """Uint8 RGB (H,W,3) at `time` seconds, to its people (N,5) as a `Detector` gives them."""
        small = thumbnail(frame)
        rested = not 0 <= time - self._time < _LONGEST_REST
        if rested or changed(self._seen, small).sum() >= _FEWEST_CELLS:
            self._seen, self._time, self._found = small, time, self._detector(frame, self._side)
        return self._found.copy()
