"""A depth map for each cached frame, from a registered sensor or from MiDaS."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from viewaug.data.cache.cached_clip import CachedClip, DepthMaps
from viewaug.data.cache.entry import Entry
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.framing import cut, resize
from viewaug.data.cache.keyframes import keyframes
from viewaug.data.cache.product import MODEL_THREADS, Content, Product
from viewaug.data.cache.settings import DepthSettings
from viewaug.data.cache.stamp import model_stamp
from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.perception.midas import Midas, midas_version
from viewaug.perception.relative_depth import ClipScale
from viewaug.perception.tweening import Keyframe, Tweener
from viewaug.video.decode import iter_frames
from viewaug.video.depth import open_depth
from viewaug.video.info import Grid, shrunk

_SCALE_KEYFRAMES = 8
"""A clip's scale comes from this many keyframes at most, so memory does not grow with length."""

_FLOW_SIDE = 128


@dataclass(frozen=True)
class Depth(Product[CachedClip]):
    """It gives the clip of `frames`, with its maps."""

    kind = "depth"
    version = 2
    threads = MODEL_THREADS

    frames: Frames
    settings: DepthSettings

    @property
    def needs(self) -> tuple[Product, ...]:
        return (self.frames,)

    def sources(self, clip: Clip) -> list[Path]:
        return [clip.depth] if clip.depth and uses_sensor(clip, self.settings) else []

    def key(self, clip: Clip) -> object:
        settings = self.settings
        if uses_sensor(clip, settings):
            return settings.short_side
        keyframes = settings.keyframes or f"{settings.rate:g} a second"
        return settings.short_side, self._model, settings.size, keyframes

    @cached_property
    def _model(self) -> str:
        return model_stamp(midas_version(self.settings.model))

    @cached_property
    def _midas(self) -> Midas:
        return Midas(self.settings.model, self.settings.size)

    def load(self, clips: Sequence[Clip]) -> None:
        if not all(uses_sensor(clip, self.settings) for clip in clips):
            _ = self._midas

    def unload(self) -> None:
        vars(self).pop("_midas", None)

    def plan(self, clip: Clip, cached: CachedClip) -> Content:
        size = shrunk(cached.size, self.settings.short_side)

        def records() -> Iterator[bytes]:
            if uses_sensor(clip, self.settings):
                maps = sensor_maps(cached, size)
            else:
                maps = midas_maps(cached, size, self.settings, self._midas)
            yield from (depth.astype("<f2").tobytes() for depth in maps)

        return Content(records(), cached.count, 2 * math.prod(size) * cached.count)

    def open(self, clip: Clip, entry: Entry, cached: CachedClip) -> CachedClip:
        settings = self.settings
        near_far = None if uses_sensor(clip, settings) else (settings.near, settings.far)
        size = shrunk(cached.size, settings.short_side)
        return replace(cached, maps=DepthMaps(entry, size, near_far))


def uses_sensor(clip: Clip, settings: DepthSettings) -> bool:
    registered = clip.depth is not None and clip.depth_registered
    if settings.source == "sensor" and not registered:
        raise UserError(
            f"{clip.video} has no depth that is registered to its colour frames. "
            "Use depth.source=auto to estimate it with MiDaS."
        )
    return registered and settings.source != "midas"


def sensor_maps(cached: CachedClip, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """The clip's own depth, in metres if it was stored in millimetres."""
    assert cached.clip.depth is not None
    with open_depth(cached.clip.depth, cached.clip.fps) as (info, read):
        # Frame folders and arrays state no rate, but depth covers the same time as its video.
        stretch = info.duration / cached.source.full_duration
        grid = Grid(cached.clip.start or 0.0, cached.fps, cached.count)
        times = [time * stretch for time in grid.times()]
        for number, depth in enumerate(read(times)):
            if cached.cropped:
                full = _pick(depth, cached.source.size)
                depth = cut(full, cached.windows([number])[0])
            yield _pick(depth, size) / 1000


def midas_maps(
    cached: CachedClip,
    size: tuple[int, int],
    settings: DepthSettings,
    midas: Callable[[np.ndarray], np.ndarray],
) -> Iterator[np.ndarray]:
    """Nearness from 0 to 1: MiDaS on the keyframes, carried by optical flow to those between."""
    numbers = keyframes(cached, settings)
    flow_size = shrunk(cached.size, max(_FLOW_SIDE, settings.short_side))

    def disparities(chosen: list[int]) -> Iterator[np.ndarray]:
        return (resize(midas(picture), flow_size) for picture in _pictures(cached, chosen))

    def grey(number: int) -> np.ndarray:
        return resize(cv2.cvtColor(cached.read([number])[0], cv2.COLOR_RGB2GRAY), flow_size)

    few = numbers[:: math.ceil(len(numbers) / _SCALE_KEYFRAMES)]
    sampled = dict(zip(few, disparities(few), strict=True))
    others = disparities([n for n in numbers if n not in sampled])
    scale = ClipScale.fit(list(sampled.values()))
    keys = (
        Keyframe(n, grey(n), scale.nearness(sampled[n] if n in sampled else next(others)))
        for n in numbers
    )
    for nearness in Tweener().every_frame(keys, map(grey, range(cached.count))):
        yield resize(nearness, size)


def _pictures(cached: CachedClip, numbers: list[int]) -> Iterator[np.ndarray]:
    """From the source, since MiDaS's map of a whole room shifts with the detail it is given."""
    video, start, end = cached.clip.video, cached.clip.start, cached.clip.end
    frames = iter_frames(
        video, start, end, fps=cached.source.fps, max_fps=cached.fps, numbers=numbers, threaded=True
    )
    for number, frame in zip(numbers, frames, strict=True):
        yield cut(frame, cached.windows([number])[0])


def _pick(depth: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resize without blending, which would put points in mid-air and mix in missing ones."""
    return cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
