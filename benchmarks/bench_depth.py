"""`viewaug prepare` with depth, beside version 0.2.0, and held to MiDaS as transformers runs it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import torch
from transformers import AutoImageProcessor, DPTForDepthEstimation

from benchmarks.commands import viewaug
from benchmarks.footage import ROOM, film_clips
from benchmarks.harness import Row, sized
from benchmarks.released import Released
from viewaug.data.cache.cached_clip import CachedClip
from viewaug.data.cache.depth import Depth
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.settings import CropSettings, DepthSettings, FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.devices import best_device
from viewaug.perception.detectors import load_detector
from viewaug.video.decode import iter_frames

FRAMES = Frames(FrameSettings(short_side=182))
SETTINGS = [
    *("model=x3d_s", "model.weights=null", "frames.short_side=182", "recipe=paper"),
    *("data=manifest", "protocol.train_views=[a]", "logger=none"),
]

Estimator = Callable[[np.ndarray], np.ndarray]


def rows(data: Path | None) -> Iterator[Row]:
    if data is None:
        return  # Agreement on drawn pictures would say nothing.
    words = [Clip(data / "people" / f"{word}.mkv", "", "") for word in ("book", "walk", "eat")]
    room = [Clip(data / ROOM, "", "", start=at, end=at + 3) for at in (7.0, 57.0, 100.0, 125.0)]
    still = sized(words + room, [words[0], room[0]])
    yield compare({"fixed cameras": still, "films": film_clips(data, sized(6, 1))})


def compare(groups: dict[str, list[Clip]]) -> Row:
    clips = [clip for group in groups.values() for clip in group]
    with TemporaryDirectory() as name:
        folder = Path(name)

        def prepare(command: Callable, cache: str, *own: str) -> float:
            places = f"cache_dir={folder / cache}", f"hydra.run.dir={folder / 'runs' / cache}"
            return command("prepare", *SETTINGS, f"data.root={manifest}", *places, *own).seconds

        manifest = _manifest(clips, folder / "clips.csv")
        peer = prepare(Released(folder / "released"), "theirs")
        ours = prepare(viewaug, "ours", "events.background=false")  # Or it would cache more clips.
        cache, depth, notes = Cache(folder / "ours"), Depth(FRAMES, DepthSettings()), []
        estimate = reference(depth.settings.model)
        for what, group in groups.items():
            cached = enumerate(cache.get(depth, group))
            pairs = [correlations(each, (n + 0.5) / len(group), estimate) for n, each in cached]
            whole, person = np.nanmean(pairs, axis=0)
            notes.append(f"{person:.3f} on the person and {whole:.3f} on the frame for {what}")
    note = f"correlation with MiDaS at 384, on a frame of each clip: {'; '.join(notes)}"
    return Row(f"prepare with depth, {len(clips)} clips", ours, "viewaug 0.2.0", peer, note=note)


def reference(name: str) -> Estimator:
    processor = AutoImageProcessor.from_pretrained(name)
    model = DPTForDepthEstimation.from_pretrained(name).eval().to(best_device())

    @torch.inference_mode()
    def estimate(frame: np.ndarray) -> np.ndarray:
        inputs = processor(images=frame, return_tensors="pt").to(best_device())
        return model(**inputs).predicted_depth[0].cpu().numpy()

    return estimate


def correlations(cached: CachedClip, share: float, estimate: Estimator) -> tuple[float, float]:
    """Of inverse depth at this `share` of the clip: over the frame, and in the person's box."""
    clip, numbers = cached.clip, [int(share * cached.count)]
    (frame,) = iter_frames(clip.video, clip.start, clip.end, max_fps=cached.fps, numbers=numbers)
    theirs = estimate(frame)
    ours = cv2.resize(1 / cached.depth(numbers)[0], theirs.shape[::-1])
    whole = np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]
    people = load_detector("detr", None)(frame)
    if not (people[:, 4] >= CropSettings().threshold).any():
        return whole, np.nan
    left, top, right, bottom = (people[people[:, 4].argmax(), :4] * len(theirs)).astype(int)
    box = np.s_[top:bottom, left:right]
    return whole, np.corrcoef(ours[box].ravel(), theirs[box].ravel())[0, 1]


def _manifest(clips: list[Clip], path: Path) -> Path:
    """All of them train. A last row is there for the test, which needs no depth."""
    lines = [f"{c.video},{n % 2},a,{n},{c.start or ''},{c.end or ''}" for n, c in enumerate(clips)]
    tested = f"{clips[0].video.with_name('classroom.mp4')},0,b,tested,,"
    path.write_text("\n".join(["video,label,view,subject,start,end", *lines, tested]))
    return path
