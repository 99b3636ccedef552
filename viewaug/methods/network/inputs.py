"""A video's windows as the network sees them, and the metadata that describes them to others."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from torch import Tensor

from viewaug.data.cache.framing import Framing, decode_frame
from viewaug.data.cache.people import cached_people
from viewaug.data.cache.settings import CropSettings, FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.sampling import ClipFormat, spans, spread
from viewaug.data.transforms import Crop
from viewaug.schema import plain
from viewaug.terminal import progress


def read_windows(
    clip: Clip, cache: Cache, settings: FrameSettings, clip_format: ClipFormat
) -> Iterator[tuple[float, float, Tensor]]:
    """Each window's start, end and uint8 frames (T, H, W, 3).

    They are the very pixels that the cache would hold, but only the sampled ones are decoded.
    """
    people = cached_people(clip, settings.crop, cache)
    framing = Framing.of(clip.video, clip.start, clip.end, settings, people, clip.fps)
    fps, length = framing.grid.fps, clip_format.frames
    parts = spans(framing.grid.count, clip_format.window_length(fps))
    numbers = np.concatenate([spread(part.start, len(part), length) for part in parts])
    frames = map(decode_frame, framing.encoded(numbers.tolist(), threaded=True))
    crop = Crop.whole(framing.size[::-1], clip_format.size)
    for part in progress(parts, clip.video.name):
        yield part.start / fps, part.stop / fps, crop.video(np.stack(list(islice(frames, length))))


def describe(settings: FrameSettings, clip_format: ClipFormat) -> dict[str, Any]:
    """The `preprocessing` of an ONNX file. docs/export.md explains it."""
    return plain(clip_format) | {
        "method": "x3d",
        "input": "float32 RGB in [0, 1], (batch, 3, frames, height, width)",
        "sampling": "the middles of `frames` equal parts of a clip, or of each window of `seconds`",
        "resize": "the whole frame or the person crop, stretched, bilinear with antialiasing",
        "max_fps": settings.max_fps,
        "short_side": settings.short_side,
        "person_crop": settings.crop and plain(settings.crop),
    }


def described(facts: dict[str, Any]) -> tuple[FrameSettings, ClipFormat]:
    """Undo `describe`."""
    crop = facts["person_crop"] and CropSettings(**facts["person_crop"])
    clip_format = ClipFormat(facts["frames"], facts["height"], facts["width"], facts["seconds"])
    return FrameSettings(facts["short_side"], facts["max_fps"], crop), clip_format
