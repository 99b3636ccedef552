"""Untrimmed recordings made of IXMAS: each take's actions in random order, with pauses."""

from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
from xxhash import xxh32_intdigest

from viewaug.data.clip import Clip, grouped
from viewaug.data.readers.ixmas import read_ixmas
from viewaug.data.split import write_table
from viewaug.terminal import progress
from viewaug.video.decode import iter_frames
from viewaug.video.encode import write_video

FPS = 25
UNLABELLED = ("check-watch", "pick-up", "turn-around")
"""Every fourth class by name. They are performed, and are no events."""
PAUSES = (0.5, 3.0)
"""Seconds. A quarter of the actions follow the one before at once."""
NOISE = 1.5
"""Grey levels, on every frame, so that no pause is a frozen picture."""


def join_ixmas(root: Path, folder: Path) -> Path:
    """Write a recording for each take and camera, unless they are there; return their manifest."""
    manifest = folder / "manifest.csv"
    if manifest.exists():
        return manifest
    takes = grouped(read_ixmas(root), lambda c: f"{c.video.name.split('_')[1]}_cam{c.view}.mp4")
    rows = []
    for name, clips in progress(takes.items(), "Joining takes"):
        frames: list[np.ndarray] = []
        rng = np.random.default_rng(xxh32_intdigest(name.encode()))
        for clip, part in _parts(sorted(clips, key=lambda clip: clip.video), rng):
            times = len(frames) / FPS, (len(frames) + len(part)) / FPS
            if clip and clip.label not in UNLABELLED:
                rows.append((name, clip.label, clip.view, clip.subject, *times))
            frames += part
        write_video(folder / name, (_noisy(frame, rng) for frame in frames), FPS)
    columns = ["video", "label", "view", "subject", "start", "end"]
    write_table(pd.DataFrame(rows, columns=columns), manifest)
    return manifest


def joined_frames(clips: list[Clip], rng: np.random.Generator) -> Iterator[np.ndarray]:
    """One such recording of any clips, without its labels."""
    return (_noisy(frame, rng) for _, part in _parts(clips, rng) for frame in part)


def _noisy(frame: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noisy = frame + rng.normal(0, NOISE, (*frame.shape[:2], 1))
    return noisy.round().clip(0, 255).astype(np.uint8)


def _parts(
    clips: list[Clip], rng: np.random.Generator
) -> Iterator[tuple[Clip | None, list[np.ndarray]]]:
    """In a pause the person sways over the frames at which an action ended or will begin."""
    for number in rng.permutation(len(clips)):
        frames = list(iter_frames(clips[number].video))
        pause = round(rng.uniform(*PAUSES) * FPS) if rng.random() >= 0.25 else 0
        before = int(rng.integers(pause + 1))
        yield None, _swaying(frames[:2], before)[::-1]
        yield clips[number], frames
        yield None, _swaying(frames[:-3:-1], pause - before)


def _swaying(frames: list[np.ndarray], count: int) -> list[np.ndarray]:
    slowed = [frame for frame in frames for _ in range(6)]
    return list(islice(cycle(slowed), count))
