"""A skeleton network's scores of windows in memory. Each frame's joints are found once."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.events.scorer import PERSON_SIDE, DetectorName, Scorer
from viewaug.methods.skeleton.body import from_blazepose
from viewaug.methods.skeleton.poses import FRAMES, RATES, new_tracker, pose_row
from viewaug.methods.skeleton.windows import at, filled, middles, places_of
from viewaug.perception.pose_tracking import cues
from viewaug.perception.sightings import Sightings


class SkeletonScorer(Scorer):
    costly = False
    side = PERSON_SIDE

    def __init__(
        self, score: Callable[[Tensor], np.ndarray], frames: int, seconds: float, boxes: str | None
    ) -> None:
        self._score, self.frames, self.seconds = score, frames, seconds
        self.detector = DetectorName(weights=boxes)
        self._tracker = new_tracker()
        self._poses: dict[float, np.ndarray] = {}
        """By the time of their frame."""
        self._next = -np.inf

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        self._track(footage, float(np.clip(FRAMES / np.median(np.diff(spans)), *RATES)))
        times, poses = np.array(list(self._poses)), np.array(list(self._poses.values()))
        windows = []
        for span in spans:
            first, stop = np.searchsorted(times, span).clip([0, 1], [len(times) - 1, len(times)])
            joints = filled(torch.from_numpy(from_blazepose(poses[first : max(stop, first + 1)])))
            windows.append(at(joints, places_of(middles(self.frames), len(joints))))
        return self._score(torch.stack(windows))

    def _track(self, footage: Footage, rate: float) -> None:
        """Find the joints in the frames that have come since, about `rate` times a second."""
        oldest, numbers = footage.times[0], list[int]()
        self._poses = {time: pose for time, pose in self._poses.items() if time >= oldest}
        if not self._poses:
            self._tracker.forget()
        every = max(round(footage.rate / rate), 1) / footage.rate
        for number, time in enumerate(footage.times):
            if time >= self._next - 0.5 / footage.rate or not (self._poses or numbers):
                numbers.append(number)
                self._next = max(self._next, time - every / 2) + every
        if not numbers:
            return
        times = np.take(footage.times, numbers)
        # Cues count whole seconds, so they are timed from one.
        start = np.floor(times[0]) - 1
        people = footage.sightings((start, times[-1])) or Sightings(np.empty(0), [])
        for number, cue in zip(numbers, cues(people, times - start, footage.size), strict=True):
            self._poses[footage.times[number]] = pose_row(
                self._tracker, footage.frames[number], cue
            )
