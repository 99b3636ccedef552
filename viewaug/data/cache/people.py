"""Where the people are in a clip, and the window that follows one of them."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from viewaug.data.cache.settings import CropSettings
from viewaug.perception.detectors import DETECTION_SIDE, load_detector
from viewaug.perception.tracking import follow, steady_windows
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import Grid, VideoInfo


def find_people(
    path: Path, start: float | None, end: float | None, crop: CropSettings
) -> Iterator[np.ndarray]:
    """Float32 (N,5) for each frame examined: left, top, right, bottom in pixels, and score."""
    detector = load_detector(crop.detector, crop.weights)
    info = probe(path)
    scale = np.array([info.width, info.height, info.width, info.height, 1], np.float32)
    for frame in iter_frames(path, start, end, max_fps=crop.rate, short_side=DETECTION_SIDE):
        yield detector(frame) * scale


def person_windows(
    people: list[np.ndarray], info: VideoInfo, grid: Grid, crop: CropSettings
) -> np.ndarray | None:
    """A window (T,4) for each frame of `grid`, or None if nobody is in the clip."""
    rate = min(crop.rate, info.fps)
    boxes = follow([found[found[:, 4] >= crop.threshold] for found in people], rate)
    if boxes is None:
        return None
    times = np.arange(grid.count) / grid.fps
    return steady_windows(boxes, rate, times, crop.margin, info.size)
