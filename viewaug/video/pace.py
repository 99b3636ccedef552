"""What the times of a video's frames say of its rate, and of where frames are missing."""

from statistics import median

import numpy as np

from viewaug.video.losses import MISSING, Loss

_SHORTEST_GAP, _LONGEST_HOLD = 1.0, 10.0  # Seconds.
SLOW_FPS = 5
_OUTLASTS = 3
"""A frame is held for too long when it lasts this many times as long as it should."""


def usual_hold(fps: float) -> float:
    """The seconds for which a frame may stay on show before others count as missing."""
    return max(_SHORTEST_GAP, _OUTLASTS / fps)


class Pace:
    """As `find_gaps` for a stream, whose later holds are not known yet."""

    def __init__(self, fps: float) -> None:
        self._fps, self._before, self._slowest = fps, 0.0, 0.0

    def is_gap(self, hold: float) -> bool:
        """For the seconds between each frame and the next."""
        expected, self._before = max(self._before, self._slowest), hold
        if hold > max(usual_hold(self._fps), min(_OUTLASTS * expected, _LONGEST_HOLD)):
            return True
        self._slowest = max(self._slowest, hold)
        return False


def is_even(times: np.ndarray, fps: float) -> bool:
    """Whether a sample of sorted times bears out the stated rate. A low one may hide bursts."""
    holds = np.diff(times)
    if fps < SLOW_FPS or not len(holds):
        return fps >= SLOW_FPS
    usual = abs(median(holds.tolist()) * fps - 1) < 0.1
    return bool(usual and holds.min() > 0.25 / fps and holds.max() <= usual_hold(fps))


def busiest_rate(times: np.ndarray) -> float:
    """The most frames in any one second, or the usual rate of a time lapse."""
    most = int((np.searchsorted(times, times + 0.998) - np.arange(len(times))).max())
    return most if most > 1 else 1 / float(np.median(np.diff(times)))


def find_gaps(times: np.ndarray, fps: float) -> tuple[list[Loss], float]:
    """Where frames are missing, and the longest hold that is merely the recorder's pace.

    Recorders slow down while nothing moves, so a long hold among others like it is no gap.
    """
    holds = np.diff(times)
    around = np.pad(holds, 1)
    alone = holds > _OUTLASTS * np.maximum(around[:-2], around[2:])
    gaps = (holds > usual_hold(fps)) & (alone | (holds > _LONGEST_HOLD))
    losses = [
        Loss(float(times[i]) + 1 / fps, float(times[i + 1]), MISSING) for i in np.flatnonzero(gaps)
    ]
    return losses, float(holds[~gaps].max(initial=0))
