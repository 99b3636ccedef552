"""`viewaug predict` with the default model on the room recording, beside a loop on transformers."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.commands import python, viewaug
from benchmarks.footage import room_recording
from benchmarks.harness import Row
from benchmarks.room import trained
from viewaug.methods.hf.settings import HfModel
from viewaug.perception.detectors import DETR
from viewaug.video.decode import probe


def rows(data: Path | None) -> Iterator[Row]:
    if not data:
        return
    run = trained(data).folder
    with TemporaryDirectory() as name:
        video, title = room_recording(data, Path(name))
        ours = viewaug("predict", run, video).seconds
        peer = python("-m", "benchmarks.transformers_loop", video, DETR, HfModel().name).seconds
        note = f"{probe(video).duration / ours:.1f}x real time, with start-up"
    yield Row(
        f"predict, {title}, default model", ours, "DETR and X-CLIP in a loop", peer, note=note
    )
