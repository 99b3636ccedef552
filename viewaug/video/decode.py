"""Upright RGB frames on an even time grid, from a video file or a folder of frames."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from av.video.reformatter import VideoReformatter
from PIL import Image, ImageOps

from viewaug.video.container import open_video
from viewaug.video.folder import (
    check_same_size,
    frame_files,
    is_frame_folder,
    open_image,
    probe_folder,
)
from viewaug.video.info import VideoInfo, shrunk, time_grid

Times = Callable[[VideoInfo], list[float]]


def probe(path: str | Path) -> VideoInfo:
    """Size, rate and duration, at the cost of one frame. Empty and cut files are refused."""
    path = Path(path)
    if is_frame_folder(path):
        return probe_folder(frame_files(path))
    with open_video(path) as video:
        return video.info


def iter_frames(
    path: str | Path,
    start: float | None = None,
    end: float | None = None,
    *,
    max_fps: float | None = None,
    short_side: int | None = None,
    numbers: Sequence[int] | None = None,
    threaded: bool = False,
) -> Iterator[np.ndarray]:
    """Yield uint8 (H,W,3) frames from `start` to `end` seconds, shrunk to `short_side`.

    They are evenly spaced at the video's average rate or `max_fps`, whichever is lower, so a
    variable rate comes out constant. Ascending `numbers` choose among them, and spare the work on
    the rest. `threaded` decodes on every core, which suits one video at a time.
    """
    source = Path(path)

    def times(info: VideoInfo) -> list[float]:
        return time_grid(source, info, start, end, max_fps).times(numbers)

    if is_frame_folder(source):
        return _folder_frames(source, times, short_side)
    return _file_frames(source, times, short_side, threaded)


def _file_frames(
    path: Path, times: Times, short_side: int | None, threaded: bool
) -> Iterator[np.ndarray]:
    with open_video(path, threaded) as video:
        width, height = shrunk(video.info.size, short_side)
        if video.quarter_turns % 2:
            width, height = height, width
        converter = VideoReformatter()
        for frame in video.frames_at(times(video.info)):
            rgb = converter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1)
            yield np.rot90(rgb.to_ndarray(), video.quarter_turns).copy()


def _folder_frames(path: Path, times: Times, short_side: int | None) -> Iterator[np.ndarray]:
    files = frame_files(path)
    info = probe_folder(files)
    size = shrunk(info.size, short_side)
    for time in times(info):
        file = files[info.frame_at(time)]
        with open_image(file) as image:
            check_same_size(file, image, info)
            image.draft("RGB", (min(size), min(size)))  # JPEG can shrink while it decodes.
            upright = ImageOps.exif_transpose(image)
            if upright.mode.startswith("I;16"):  # Converting would clip at 255, not scale.
                upright = Image.fromarray((np.asarray(upright) >> 8).astype(np.uint8))
            frame = np.array(upright.convert("RGB").resize(size, Image.Resampling.BOX))
        yield frame
