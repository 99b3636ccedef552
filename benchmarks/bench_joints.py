"""Joints for videos, beside MediaPipe's own pipeline with the same network.

MediaPipe brings another OpenCV, so it gets an environment of its own. `VIEWAUG_BENCH_MEDIAPIPE`
names that folder; by default it is `.venv-mediapipe`, which is made when it is first needed.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.footage import ROOM, film_clips, room_recording
from benchmarks.harness import Row, sized
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.methods.skeleton.poses import Poses
from viewaug.video.decode import probe

PEER = "MediaPipe 0.10.21"
_HERE = Path(__file__).parent


def rows(data: Path | None) -> Iterator[Row]:
    if data is None:
        return
    Cache(None).get(Poses(), [Clip(data / ROOM, "", "", start=9, end=9.1)])  # Imports do not count.
    with TemporaryDirectory() as folder:
        room, what = room_recording(data, Path(folder))
        yield from compare(what, [Clip(room, "", "")])
    clips = film_clips(data, sized(40, 5))
    yield from compare(f"{len(clips)} clips of films", clips)


def compare(what: str, clips: list[Clip]) -> Iterator[Row]:
    """Both times include loading the models. Viewaug's includes DETR's looks for people."""
    with TemporaryDirectory() as folder:
        cache, began = Cache(Path(folder)), time.perf_counter()
        cache.get(Poses().boxes, clips)
        looking = time.perf_counter() - began
        cached = cache.get(Poses(), clips)
        ours = time.perf_counter() - began
        found = np.concatenate([each.read(range(each.count)) for each in cached])
    examined = [
        (np.arange(each.count) * probe(clip.video).fps / each.fps + 1e-6).astype(int).tolist()
        for clip, each in zip(clips, cached, strict=True)
    ]
    peer, expected = mediapipe(clips, examined)
    note = f"{looking:.1f} s is DETR's, which other streams share; {agreement(found, expected)}"
    yield Row(f"Joints for {what}", ours, f"{PEER}, on the same frames", peer, note=note)
    peer, _ = mediapipe(clips, [None] * len(clips))
    yield Row(f"Joints for {what}", ours, f"{PEER}, on every frame", peer)


def agreement(found: np.ndarray, expected: np.ndarray) -> str:
    """Of viewaug's joints (T,33,7) and the peer's (T,33,2)."""
    ours, theirs = found[:, 0, 6] > 0, np.isfinite(expected[:, 0, 0])
    found, expected = found[ours & theirs, :, 3:5], expected[ours & theirs]
    gaps = np.linalg.norm(found - expected, axis=2) / np.ptp(expected, axis=1).max(1)[:, None]
    return (
        f"a pose in {ours.sum()} of {len(ours)} frames, to its {theirs.sum()}; "
        f"the median joint differs by {np.median(gaps):.1%} of the body"
    )


def mediapipe(clips: list[Clip], numbers: list) -> tuple[float, np.ndarray]:
    with TemporaryDirectory() as folder:
        jobs, results = Path(folder, "jobs.json"), Path(folder, "results.npz")
        jobs.write_text(json.dumps(list(zip((str(c.video) for c in clips), numbers, strict=True))))
        command = [_python(), _HERE / "peer_mediapipe.py", jobs, results]
        subprocess.run(command, check=True, capture_output=True)
        with np.load(results) as saved:
            joints = np.concatenate([saved[f"arr_{n}"] for n in range(len(clips))])
            return float(saved["seconds"]), joints


def _python() -> Path:
    folder = Path(os.environ.get("VIEWAUG_BENCH_MEDIAPIPE") or _HERE.with_name(".venv-mediapipe"))
    python = folder / "bin" / "python"
    if not any(folder.glob("lib/*/site-packages/mediapipe")):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", "mediapipe==0.10.21"], check=True)
    return python
