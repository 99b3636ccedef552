"""Upright RGB frames on an even time grid, from a video file or a folder of frames."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from pathlib import Path

import numpy as np

from viewaug.video.container import VideoFile, open_video
from viewaug.video.folder import FrameFolder, is_frame_folder
from viewaug.video.info import VideoInfo, shrunk, time_grid
from viewaug.video.losses import Loss, merged
from viewaug.video.noted import noted_losses

_HELD: ContextVar[VideoFile | None] = ContextVar("held", default=None)


def probe(path: str | Path, fps: float | None = None) -> VideoInfo:
    """Size, rate and duration, for one decoded frame. What passes this can be read to its end.

    `fps` is the rate of a folder of frames. A video file has its own.
    """
    with _open(Path(path), fps) as video:
        return video.info


def known_losses(path: str | Path, fps: float | None = None) -> tuple[Loss, ...]:
    """What `probe` finds, and the damage that this process has met in decoding the video."""
    return merged(probe(path, fps).losses + noted_losses(Path(path), fps))


def iter_frames(
    path: str | Path,
    start: float | None = None,
    end: float | None = None,
    *,
    fps: float | None = None,
    max_fps: float | None = None,
    short_side: int | None = None,
    numbers: Sequence[int] | None = None,
    threaded: bool = False,
) -> Iterator[np.ndarray]:
    """Yield uint8 (H,W,3) frames from `start` to `end` seconds, shrunk to `short_side`.

    They are evenly spaced at the video's rate or `max_fps`, whichever is lower, so a variable
    rate comes out constant, and a lost frame as the one before it. Ascending `numbers` choose
    among them, and spare the work on the rest. `threaded` decodes on every core, which suits one
    video at a time. `fps` is the rate of a folder of frames.
    """
    with _open(Path(path), fps, threaded) as video:
        times = time_grid(Path(path), video.info, start, end, max_fps).times(numbers)
        yield from video.rgb_at(times, shrunk(video.info.size, short_side))


@contextmanager
def decoded_once(path: Path, start: float | None, end: float | None) -> Iterator[None]:
    """Within, this thread reads that segment of a video file from memory."""
    with open_video(path) as video:
        video.hold(start or 0.0, video.info.duration if end is None else end)
        token = _HELD.set(video)
        try:
            yield
        finally:
            _HELD.reset(token)


def _open(
    path: Path, fps: float | None, threaded: bool = False
) -> AbstractContextManager[VideoFile | FrameFolder]:
    if (held := _HELD.get()) and held.path == path:
        return nullcontext(held)
    if is_frame_folder(path):
        return nullcontext(FrameFolder(path, fps))
    return open_video(path, threaded)
