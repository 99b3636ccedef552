"""BlazePose's joints of a clip's main person, as a cached product."""

import math
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from joblib import cpu_count

from viewaug.data.cache.entry import Entry
from viewaug.data.cache.product import Content, Product
from viewaug.data.cache.sightings import CachedSightings, PersonBoxes
from viewaug.data.clip import Clip
from viewaug.parallel import thread_map
from viewaug.perception.pose import JOINTS, SHA256, load_estimator
from viewaug.perception.pose_tracking import Cue, PoseTracker, cues
from viewaug.perception.sightings import Sightings
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import Grid, VideoInfo, time_grid

FRAMES = 16
RATES = (6.0, 15.0)
"""A clip is examined in `FRAMES` frames, within these limits of frames a second."""

_PERSON_SIDE = 256
"""Frames are shrunk until the person is this many pixels tall, which is all that BlazePose uses."""

_PART = 20.0
"""A longer clip is tracked in parts of this many seconds, side by side."""
_CORES = threading.Semaphore(cpu_count())


@dataclass(frozen=True, slots=True)
class CachedPoses:
    entry: Entry

    @property
    def count(self) -> int:
        return self.entry.length

    @property
    def fps(self) -> float:
        return self.entry.facts["fps"]

    def read(self, frames: Iterable[int]) -> np.ndarray:
        """(T,33,7): x, y, z in metres; x, y in the video's pixels; visibility; presence.

        A frame in which nobody was found is all zeros.
        """
        records = self.entry.read(frames)
        return np.frombuffer(b"".join(records), "<f4").reshape(-1, JOINTS, 7)


@dataclass(frozen=True)
class Poses(Product[CachedPoses]):
    kind = "joints"

    boxes: PersonBoxes = field(default_factory=PersonBoxes)

    @property
    def needs(self) -> tuple[Product, ...]:
        return (self.boxes,)

    def key(self, clip: Clip) -> object:
        return SHA256

    def load(self, clips: Sequence[Clip]) -> None:
        load_estimator()

    def plan(self, clip: Clip, boxes: CachedSightings) -> Content:
        info = probe(clip.video, clip.fps)
        whole = time_grid(clip.video, info, clip.start, clip.end, None)
        rate = float(np.clip(FRAMES * whole.fps / whole.count, *RATES))
        grid = time_grid(clip.video, info, clip.start, clip.end, rate)

        def records() -> Iterator[bytes]:
            for pose in _track(clip, info, grid, boxes.read()):
                yield pose.astype("<f4").tobytes()

        return Content(records(), grid.count, grid.count * JOINTS * 7 * 4, {"fps": grid.fps})

    def open(self, clip: Clip, entry: Entry, boxes: CachedSightings) -> CachedPoses:
        return CachedPoses(entry)


def frames_of(clip: Clip, rate: float, side: int, numbers: list[int]) -> Iterator[np.ndarray]:
    """Some of the frames that are examined at this `rate`, shrunk to a short `side`."""
    segment = clip.video, clip.start, clip.end
    return iter_frames(*segment, fps=clip.fps, max_fps=rate, short_side=side, numbers=numbers)


def _track(clip: Clip, info: VideoInfo, grid: Grid, sightings: Sightings) -> Iterator[np.ndarray]:
    """A row (33,7) for each frame of `grid`. Frames of an empty scene are not decoded."""
    wanted = cues(sightings, np.arange(grid.count) / grid.fps, info.size)
    boxes = {number: cue.box for number, cue in enumerate(wanted) if cue}
    least = min(((box[2:] - box[:2]).max() for box in boxes.values()), default=0)
    side = round(min(info.size) * _PERSON_SIDE / max(least, _PERSON_SIDE))
    scale, estimate = side / min(info.size), load_estimator()

    def track(part: range) -> list[np.ndarray]:
        frames = frames_of(clip, grid.fps, side, [number for number in part if number in boxes])
        tracker, own = PoseTracker(estimate), wanted[part.start : part.stop]
        with _CORES:
            return [pose_row(tracker, next(frames) if cue else None, cue, scale) for cue in own]

    length = math.ceil(_PART * grid.fps)
    parts = [range(grid.count)[first : first + length] for first in range(0, grid.count, length)]
    for rows in thread_map(track, parts, None, min(len(parts), cpu_count())):
        yield from rows


def new_tracker() -> PoseTracker:
    return PoseTracker(load_estimator())


def pose_row(
    tracker: PoseTracker, frame: np.ndarray | None, cue: Cue | None, scale: float = 1.0
) -> np.ndarray:
    """(33,7) as in `CachedPoses.read`, for the next frame, which is `scale` times the video's."""
    row = np.zeros((JOINTS, 7))
    if frame is None or not cue:
        tracker.forget()
    elif pose := tracker(frame, cue._replace(box=cue.box * scale)):
        row[:, :6] = np.column_stack([pose.metres, pose.pixels / scale, pose.visibility])
        row[:, 6] = pose.presence
    return row
