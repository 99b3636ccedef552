"""Filling the caches: person boxes, then frames, then depth. Only what is missing is computed."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from viewaug.data.cache.cached_clip import CachedClip, DepthMaps
from viewaug.data.cache.depth import midas_maps, sensor_maps, uses_sensor
from viewaug.data.cache.entry import Entry, entry_path, open_entry
from viewaug.data.cache.fill import Job, fill, gather
from viewaug.data.cache.frames import Framing
from viewaug.data.cache.people import find_people
from viewaug.data.cache.settings import CameraSettings, CropSettings, DepthSettings, FrameSettings
from viewaug.data.cache.stamp import model_stamp, source_stamp
from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.perception.detectors import detector_version, load_detector
from viewaug.perception.midas import Midas, midas_version
from viewaug.terminal import say
from viewaug.video.decode import probe
from viewaug.video.info import VideoInfo, shrunk, time_grid

_MODEL_WORKERS = 2
"""A model runs on one thread at a time and uses every core; a second thread keeps it fed."""

Opened = tuple[Entry, dict[str, Any]]


def prepare_clips(
    clips: Sequence[Clip],
    cache_dir: Path,
    frames: FrameSettings,
    camera: CameraSettings,
    depth: DepthSettings | None,
) -> list[CachedClip]:
    """The clips in order, ready to read. With `depth` of None, no depth is read or computed."""
    cache_dir = Path(cache_dir).expanduser().absolute()
    midas = None
    if depth and not all(gather(lambda clip: uses_sensor(clip, depth), clips, "Depth sources", 1)):
        midas = model_stamp(midas_version(depth.model))  # A wrong name fails before the long work.

    stamp = functools.cache(source_stamp)
    segments = gather(lambda c: (stamp(c.video), c.start, c.end), clips, "Looking at files", 1)
    people = _prepare_people(clips, segments, cache_dir, frames.crop) if frames.crop else None
    cached = _prepare_frames(clips, segments, cache_dir, frames, camera, people)
    return _prepare_depth(cached, cache_dir, depth, midas) if depth else cached


def _prepare_people(
    clips: Sequence[Clip], segments: Sequence[object], cache_dir: Path, crop: CropSettings
) -> list[Entry]:
    model = model_stamp(detector_version(crop.detector, crop.weights))
    paths = [entry_path(cache_dir, "people", s, crop.detector, model, crop.rate) for s in segments]

    def plan(index: int) -> Job:
        clip = clips[index]
        count = time_grid(clip.video, probe(clip.video), clip.start, clip.end, crop.rate).count
        found = find_people(clip.video, clip.start, clip.end, crop)
        records = (boxes.astype("<f4").tobytes() for boxes in found)
        return Job(paths[index], records, count, {}, 50 * count)

    def load() -> None:
        load_detector(crop.detector, crop.weights)

    try:
        return [entry for entry, _ in _complete(paths, plan, "person boxes", load)]
    finally:
        load_detector.cache_clear()  # Training needs the memory.


def _prepare_frames(
    clips: Sequence[Clip],
    segments: Sequence[object],
    cache_dir: Path,
    settings: FrameSettings,
    camera: CameraSettings,
    people: list[Entry] | None,
) -> list[CachedClip]:
    sources = [entry.path.name for entry in people] if people else segments
    shape = repr(settings)
    paths = [entry_path(cache_dir, "frames", source, shape) for source in sources]

    def plan(index: int) -> Job:
        clip, found = clips[index], _read_people(people[index]) if people else None
        framing = Framing.of(clip.video, clip.start, clip.end, settings, found)
        grid, windows = framing.grid, () if framing.windows is None else framing.windows

        def records() -> Iterator[bytes]:
            yield from framing.encoded()
            yield from (window.astype("<i4").tobytes() for window in windows)

        facts = {
            "video": str(clip.video),
            "count": grid.count,
            "fps": grid.fps,
            "size": framing.size,
            "source": astuple(framing.info),
        }
        length = grid.count + len(windows)
        return Job(paths[index], records(), length, facts, framing.estimated_bytes())

    cached = []
    for clip, (entry, facts) in zip(clips, _complete(paths, plan, "frames"), strict=True):
        source = VideoInfo(*facts["source"])
        lens = clip.intrinsics or camera.for_frame(source.width, source.height)
        size = (facts["size"][0], facts["size"][1])
        cached.append(CachedClip(clip, facts["count"], facts["fps"], size, source, lens, entry))
    if settings.crop and (empty := [item.clip for item in cached if not item.cropped]):
        say(f"Nobody was found in {len(empty):,} of {len(cached):,} clips, which stay uncropped:")
        say("\n".join(f"  {clip}" for clip in empty[:10]) + "\n  ..." * (len(empty) > 10))
    return cached


def _prepare_depth(
    cached: list[CachedClip], cache_dir: Path, settings: DepthSettings, model: str | None
) -> list[CachedClip]:
    stamp = functools.cache(source_stamp)
    midas = functools.cache(lambda: Midas(settings.model, settings.size))
    sensed = [uses_sensor(item.clip, settings) for item in cached]
    sizes = [shrunk(item.size, settings.short_side) for item in cached]

    def path_of(index: int) -> Path:
        item = cached[index]
        if sensed[index]:
            maker: object = stamp(item.clip.depth)
        else:
            count = settings.keyframes and min(settings.keyframes, item.count)
            maker = (model, settings.size, count or f"{settings.rate:g} a second")
        return entry_path(cache_dir, "depth", item.frames.path.name, maker, settings.short_side)

    def records(index: int) -> Iterator[bytes]:
        item, size = cached[index], sizes[index]
        maps = (
            sensor_maps(item, size) if sensed[index] else midas_maps(item, size, settings, midas())
        )
        yield from (depth.astype("<f2").tobytes() for depth in maps)

    def plan(index: int) -> Job:
        count, (width, height) = cached[index].count, sizes[index]
        return Job(paths[index], records(index), count, {}, 2 * width * height * count)

    paths = gather(path_of, range(len(cached)), "Looking at depth", 1)
    entries = _complete(paths, plan, "depth", midas if model else None)
    near_far = (settings.near, settings.far)
    return [
        replace(item, maps=DepthMaps(entry, size, None if sensor else near_far))
        for item, (entry, _), size, sensor in zip(cached, entries, sizes, sensed, strict=True)
    ]


def _complete(
    paths: list[Path],
    plan: Callable[[int], Job],
    what: str,
    load_model: Callable[[], object] | None = None,
) -> list[Opened]:
    """Open the entries, after writing those that are missing. `plan` takes a place in `paths`."""
    opened = gather(open_entry, paths, f"Looking for cached {what}", 1)
    missing = {paths[index]: index for index, entry in enumerate(opened) if entry is None}
    if missing:
        jobs = gather(plan, list(missing.values()), f"Planning {what}", cpu_count())
        if load_model:
            load_model()
        fill(jobs, what, _MODEL_WORKERS if load_model else cpu_count())
    return [entry or _open_written(path) for path, entry in zip(paths, opened, strict=True)]


def _open_written(path: Path) -> Opened:
    if (opened := open_entry(path)) is None:
        raise UserError(f"The cache entry {path} was deleted while in use. Run the command again.")
    return opened


def _read_people(entry: Entry) -> list[np.ndarray]:
    return [np.frombuffer(found, "<f4").reshape(-1, 5) for found in entry.read(range(entry.length))]
