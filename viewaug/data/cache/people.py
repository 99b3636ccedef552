"""Where the people are in a clip, and the window that follows one of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from viewaug.data.cache.entry import Entry
from viewaug.data.cache.product import MODEL_THREADS, Content, Product
from viewaug.data.cache.settings import CropSettings
from viewaug.data.cache.sightings import CachedSightings, PersonBoxes, singled_out
from viewaug.data.cache.stamp import model_stamp
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.perception.detectors import DETECTION_SIDE, detector_version, load_detector
from viewaug.perception.sightings import Sightings
from viewaug.perception.tracking import follow, steady_windows
from viewaug.perception.video_detector import VideoDetector
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import Grid, VideoInfo, time_grid

Found = list[np.ndarray] | Sightings
"""From `find_people`; or the sparse looks of `crop.detector=auto`; or one person's sightings."""

_SMALL = 0.6
"""`auto` crops a person whose window covers less than this share of the frame."""


@dataclass(frozen=True)
class People(Product[Entry]):
    """A record of `find_people`'s boxes for each frame examined. See `read_people`."""

    kind = "people"
    version = 2
    threads = MODEL_THREADS

    crop: CropSettings

    def key(self, clip: Clip) -> object:
        return self.crop.detector, self._model, self.crop.rate

    @cached_property
    def _model(self) -> str:
        return model_stamp(detector_version(str(self.crop.detector), self.crop.weights))

    def load(self, clips: Sequence[Clip]) -> None:
        load_detector(self.crop.detector, self.crop.weights)

    def unload(self) -> None:
        load_detector.cache_clear()

    def plan(self, clip: Clip) -> Content:
        info = probe(clip.video, clip.fps)
        count = time_grid(clip.video, info, clip.start, clip.end, self.crop.rate).count
        found = find_people(clip.video, clip.start, clip.end, self.crop, clip.fps)
        return Content((boxes.astype("<f4").tobytes() for boxes in found), count, 50 * count)

    def open(self, clip: Clip, entry: Entry) -> Entry:
        return entry


def people_product(crop: CropSettings) -> Product:
    """The boxes that a crop follows. See `read_people`."""
    return PersonBoxes.of(crop) if crop.detector == "auto" else People(crop)


def cached_people(clip: Clip, crop: CropSettings | None, cache: Cache) -> Found | None:
    """What the clip's window follows. None is the whole frame."""
    return read_people(clip, crop, cache.get(people_product(crop), [clip])[0] if crop else None)


def read_people(
    clip: Clip, crop: CropSettings | None, entry: Entry | CachedSightings | None
) -> Found | None:
    if crop is None or entry is None:
        return singled_out(clip)
    if isinstance(entry, CachedSightings):
        return entry.read()
    records = entry.read(range(entry.length))
    found = [np.frombuffer(people, "<f4").reshape(-1, 5) for people in records]
    if clip.box is None:
        return found
    times = np.arange(len(found)) / min(crop.rate, probe(clip.video, clip.fps).fps)
    return singled_out(clip, Sightings(times, found))


def find_people(
    path: Path, start: float | None, end: float | None, crop: CropSettings, fps: float | None = None
) -> Iterator[np.ndarray]:
    """Float32 (N,5) for each frame examined: left, top, right, bottom in pixels, and score."""
    find = VideoDetector(load_detector(crop.detector, crop.weights))
    info = probe(path, fps)
    scale = np.array([info.width, info.height, info.width, info.height, 1], np.float32)
    frames = iter_frames(path, start, end, fps=fps, max_fps=crop.rate, short_side=DETECTION_SIDE)
    for number, frame in enumerate(frames):
        yield find(frame, number / min(crop.rate, info.fps)) * scale


def person_windows(
    people: Found, info: VideoInfo, grid: Grid, crop: CropSettings | None
) -> np.ndarray | None:
    """A window (T,4) for each frame of `grid`, or None if the clip stays whole."""
    crop = crop or CropSettings()
    if isinstance(people, Sightings):
        windows = people.windows(info, grid, crop.margin, crop.threshold)
        if crop.detector != "auto" or people.has_company(info.size):
            return windows
        room = _SMALL * info.width * info.height
        return windows if windows is not None and np.median(windows[:, 2]) ** 2 < room else None
    rate = min(crop.rate, info.fps)
    boxes = follow([found[found[:, 4] >= crop.threshold] for found in people], rate)
    if boxes is None:
        return None
    times = np.arange(grid.count) / grid.fps
    return steady_windows(boxes, rate, times, crop.margin, info.size)
