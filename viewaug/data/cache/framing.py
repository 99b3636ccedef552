"""The frames of a clip as the model gets them: resampled, cropped, shrunk and encoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from viewaug.data.cache.people import Found, cached_people, person_windows
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import Grid, VideoInfo, shrunk, time_grid

_PLAIN_PIXELS = 96 * 96
"""Frames up to this area are not compressed: they have no detail to spare, and read faster."""

_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 90)
_JPEG_BYTES_PER_PIXEL = 0.25


@dataclass(frozen=True)
class Framing:
    """Which frames of a video are taken, which part of each, and at what size."""

    path: Path
    end: float | None
    info: VideoInfo
    grid: Grid
    size: tuple[int, int]
    """Width and height."""
    windows: np.ndarray | None
    """Int32 (T,4): left, top, width and height in the video's pixels. None is the whole frame."""

    @classmethod
    def of(
        cls,
        path: Path,
        start: float | None,
        end: float | None,
        settings: FrameSettings,
        people: Found | None = None,
        fps: float | None = None,
    ) -> "Framing":
        """With a crop, the detector runs here unless `people` holds its boxes."""
        if settings.crop and people is None:
            clip = Clip(path, "", "", start=start, end=end, fps=fps)
            people = cached_people(clip, settings.crop, Cache(None))
        info = probe(path, fps)
        grid = time_grid(path, info, start, end, settings.max_fps)
        windows = person_windows(people, info, grid, settings.crop) if people else None
        if windows is None:
            return cls(path, end, info, grid, shrunk(info.size, settings.short_side), None)
        largest = int(windows[:, 2].max())
        side = min(largest, settings.short_side or largest)
        return cls(path, end, info, grid, (side, side), windows)

    def encoded(
        self, numbers: Sequence[int] | None = None, *, threaded: bool = False
    ) -> Iterator[bytes]:
        """The very frames that the cache holds: all, or those with these ascending `numbers`."""
        numbers = range(self.grid.count) if numbers is None else numbers
        frames = iter_frames(
            self.path,
            self.grid.start,
            self.end,
            fps=self.info.fps,
            max_fps=self.grid.fps,
            short_side=min(self.size) if self.windows is None else None,
            numbers=numbers,
            threaded=threaded,
        )
        for number, frame in zip(numbers, frames, strict=True):
            if self.windows is not None:
                frame = resize(cut(frame, self.windows[number]), self.size)
            yield encode_frame(frame)

    def estimated_bytes(self) -> int:
        pixels = self.size[0] * self.size[1]
        per_pixel = 3 if pixels <= _PLAIN_PIXELS else _JPEG_BYTES_PER_PIXEL
        return round(self.grid.count * pixels * per_pixel)


def encode_frame(frame: np.ndarray) -> bytes:
    bgr = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    plain = frame.shape[0] * frame.shape[1] <= _PLAIN_PIXELS
    return (cv2.imencode(".bmp", bgr) if plain else cv2.imencode(".jpg", bgr, _JPEG))[1].tobytes()


def decode_frame(encoded: bytes) -> np.ndarray:
    """A frame from `Framing.encoded` or the cache, as uint8 RGB (H,W,3)."""
    frame = cv2.imdecode(np.frombuffer(encoded, np.uint8), cv2.IMREAD_COLOR_RGB)
    if frame is None:
        raise ValueError("not an encoded frame")
    return frame


def cut(image: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The part of `image` under a window, with zeros where that leaves the image."""
    left, top, width, height = window.tolist()
    part = np.zeros((height, width, *image.shape[2:]), image.dtype)
    inside = image[max(top, 0) : top + height, max(left, 0) : left + width]
    y, x = max(-top, 0), max(-left, 0)
    part[y : y + inside.shape[0], x : x + inside.shape[1]] = inside
    return part


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    shrinking = size[0] < image.shape[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR)
