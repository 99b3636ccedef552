"""`viewaug adapt` on two and ten minutes of IXMAS, and its memory on hours."""

import json
from collections.abc import Iterator
from itertools import chain, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2

from benchmarks.commands import Cost, viewaug
from benchmarks.harness import Row
from viewaug.runs.adapted import ADAPTATION
from viewaug.video.decode import iter_frames

FPS, SIZE = 25, (640, 480)
TRAINING = [
    *("+experiment=ixmas", "protocol.train_views=[1]", "protocol.test_views=[1]"),
    *("max_angle=0", "model.weights=x3d_tiny", "trainer.max_epochs=15", "logger=none"),
]
"""A network that tells no classes apart would skip the self-training, and so seem fast."""


def rows(data: Path | None) -> Iterator[Row]:
    if data is None:
        return
    with TemporaryDirectory() as name:
        folder, clips = Path(name), data.resolve() / "ixmas"
        run = folder / "run"
        viewaug("train", *TRAINING, f"data.root='{clips}'", f"hydra.run.dir={run}")
        for minutes in (2, 10):
            video = _record(sorted(clips.glob("*_cam2_*")), folder / f"{minutes}.mp4", minutes)
            ours, note = _adapt(run, [video])
            work = f"adapt, {minutes} min of 640x480 at {FPS} fps, x3d_tiny"
            peer = viewaug("predict", run, video)
            yield Row(work, ours.seconds, "predict on that video", peer.seconds, note=note)
        copies = [folder / f"copy_{number}.mp4" for number in range(60)]
        for copy in copies:
            copy.hardlink_to(video)
        longest, note = _adapt(run, copies)
        yield Row("adapt, 10 hours", longest.seconds, "10 min", ours.seconds, note=note)
        yield Row(
            "adapt's peak memory, 10 hours", longest.megabytes, "10 min", ours.megabytes, "MB"
        )


def _adapt(run: Path, videos: list[Path]) -> tuple[Cost, str]:
    output = videos[0].with_suffix("")
    cost = viewaug("adapt", run, *videos, "--output", output)
    (done,) = json.loads((output / ADAPTATION).read_bytes())["adaptations"]
    return cost, f"{done['clips']} clips, {'with' if done.get('trust') else 'no'} self-training"


def _record(clips: list[Path], path: Path, minutes: int) -> Path:
    """The clips end to end, enlarged so that decoding costs what a camera's footage does."""
    frames = chain.from_iterable(map(iter_frames, cycle(clips)))
    with av.open(path, "w") as container:
        options = {"g": str(2 * FPS), "preset": "superfast"}
        stream = container.add_stream("libx264", FPS, options, width=SIZE[0], height=SIZE[1])
        for frame in islice(frames, 60 * minutes * FPS):
            picture = av.VideoFrame.from_ndarray(cv2.resize(frame, SIZE), "rgb24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path
