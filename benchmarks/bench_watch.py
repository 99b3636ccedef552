"""`viewaug watch`: keeping up with a 1080p camera, and its memory over ten hours of footage."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
import pandas as pd
import psutil

import viewaug as api
from benchmarks.commands import viewaug
from benchmarks.footage import ROOM
from benchmarks.harness import Row, sized
from benchmarks.room import LAST_VISITS, trained
from tests.video.cameras import Camera, Take
from viewaug.video.decode import iter_frames
from viewaug.video.encode import write_video

LAST_VISIT = 121, 139
SMALL = [
    *("data.subjects=2", "data.takes=1", "data.other_takes=1", "data.size=32", "clip.frames=4"),
    *("clip.height=32", "clip.width=32", "trainer.max_epochs=8", "logger=none"),
]


def rows(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        if data:
            yield keeping_up(trained(data).folder, in_1080p(data / ROOM, folder / "room.ts"))
        viewaug("train", *SMALL, f"hydra.run.dir={folder / 'small'}")
        minute = a_minute(folder / "small", folder / "minute.ts")
        yield for_hours(folder / "small", minute, sized(10, 2))


def in_1080p(video: Path, path: Path) -> Path:
    """As a camera sends it: H.264 at 30 frames and 6 Mbit a second, with a sensor's noise."""
    noise = np.random.default_rng(0).integers(6, size=(7, 1080, 1920, 3), dtype=np.uint8)
    options = {"preset": "superfast", "g": "60", "bf": "0", "b": "6M"}
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 30, width=1920, height=1080, options=options)
        for number, frame in enumerate(iter_frames(video, *sized(LAST_VISITS, LAST_VISIT))):
            large = cv2.resize(frame, (1920, 1080))
            for copy in range(3 * number, 3 * number + 3):
                noisy = cv2.add(large, noise[copy % len(noise)])
                container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "rgb24")))
        container.mux(stream.encode())
    return path


def keeping_up(run: Path, video: Path, *options: str) -> Row:
    """The time from each start and end in front of an RTSP camera to its line of JSON."""
    delays, dropped = [], 0.0
    with (
        Camera("rtsp", Take(video, speed=1)) as camera,
        _watch(run, camera.url, "--retry=0", *options, stdout=subprocess.PIPE) as process,
    ):
        for line in process.stdout:
            event, now = json.loads(line), time.monotonic() - camera.began
            if event["label"]:
                delays.append(now - (event["end"] or event["start"]))
            elif event["end"] and "dropped" in event["gap"]:
                dropped += event["end"] - event["start"]
    note = f"{len(delays)} notices, median {np.median(delays):.1f} s; {dropped:.1f} s dropped"
    window = max(scorer.seconds for scorer in api.load(run).model.scorers().values())
    work = " ".join(["watch", *options]) + ", 1080p over RTSP, the latest notice"
    return Row(work, max(delays), "a window and a second", window + 1, note=note)


def a_minute(run: Path, path: Path) -> Path:
    """Two of the run's own clips, and an empty scene, at 5 frames a second."""
    clips = pd.read_csv(run / "predictions.csv")["video"][:2]
    frames = [frame for clip in clips for frame in iter_frames(clip, max_fps=5)]
    frames += [np.full_like(frames[0], 128)] * (300 - len(frames))
    write_video(path, frames, 5)
    return path


def for_hours(run: Path, minute: Path, hours: int) -> Row:
    """One minute, piped over and over."""
    megabytes, data, began = [], minute.read_bytes(), time.perf_counter()
    with minute.with_suffix(".jsonl").open("w+") as lines:
        with _watch(run, "-", stdin=subprocess.PIPE, stdout=lines) as process:
            for _ in range(hours):
                process.stdin.write(data * 60)
                megabytes.append(process.memory_info().rss / 2**20)
        lines.seek(0)
        events = [json.loads(line) for line in lines]
    assert process.returncode == 0 and events[-1]["end"] > 3600 * hours - 60
    speed = 3600 * hours / (time.perf_counter() - began)
    note = f"{len(events) // 2:,} events in 32x32 frames, at {speed:.0f}x real time"
    return Row(f"watch's memory after {hours} h", megabytes[-1], "1 h", megabytes[0], "MB", note)


def _watch(*arguments: object, **streams: object) -> psutil.Popen:
    return psutil.Popen([sys.executable, "-m", "viewaug", "watch", *map(str, arguments)], **streams)
