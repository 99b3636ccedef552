"""`viewaug predict` with DETR's person crops, beside version 0.2.0 on the same run."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.commands import python
from benchmarks.footage import ROOM, room_recording
from benchmarks.harness import Row
from benchmarks.released import MAIN, Released
from viewaug.data.cache.settings import CropSettings
from viewaug.perception.boxes import iou

CROP = CropSettings()
UNTRAINED = [
    *("model=x3d_xs", "model.weights=null", "recipe=baseline", "trainer.max_epochs=0"),
    *("crop.detector=detr", "data=manifest", "protocol.train_views=[a]", "logger=none"),
]

# Each command notes the boxes that it finds: a line of JSON, with the time, for each look.
_THEIRS = """
import itertools, json
from viewaug.data.cache import people
load, notes, times = people.load_detector, open({path!r}, "w", 1), itertools.count(0, 1 / {rate})
def noting(detect, frame):
    found = detect(frame)
    print(json.dumps([next(times), found.tolist()]), file=notes)
    return found
people.load_detector = lambda *names: lambda frame: noting(load(*names), frame)
"""
_OURS = """
import json
from viewaug.perception.video_detector import VideoDetector
find, notes = VideoDetector.__call__, open({path!r}, "w", 1)
def noting(self, frame, time):
    found = find(self, frame, time)
    print(json.dumps([time, found.tolist()]), file=notes)
    return found
VideoDetector.__call__ = noting
"""


def rows(data: Path | None) -> Iterator[Row]:
    if data:
        with TemporaryDirectory() as folder:
            yield compare(data / ROOM, *room_recording(data, Path(folder)))


def compare(room: Path, video: Path, what: str) -> Row:
    """The run is an untrained one of 0.2.0's, whose clips show somebody who stands in the room."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        released, run = Released(folder / "released"), folder / "run"
        clips = [f"{room},{n % 2},{'aab'[n // 2]},{n},{10 + n},{10.4 + n}" for n in range(6)]
        (folder / "clips.csv").write_text("\n".join(["video,label,view,subject,start,end", *clips]))
        places = f"data.root={folder / 'clips.csv'}", f"cache_dir={folder}", f"hydra.run.dir={run}"
        released("train", *UNTRAINED, *places)

        notes = folder / "theirs.json", folder / "ours.json"
        peer = released(
            "predict", run, video, before=_THEIRS.format(path=str(notes[0]), rate=CROP.rate)
        )
        ours = python("-c", _OURS.format(path=str(notes[1])) + MAIN, "predict", run, video)
        note = agreement(*map(_sure_boxes, notes))
    work = f"predict with person crops, {what}"
    return Row(work, ours.seconds, "viewaug 0.2.0", peer.seconds, note=note)


def agreement(theirs: dict[float, np.ndarray], ours: dict[float, np.ndarray]) -> str:
    """Each of their looks is held to the last of ours, so one that we leave out still counts."""
    overlaps, extra = [], 0
    for time, expected in theirs.items():
        found = ours[max((at for at in ours if at <= time + 0.01), default=min(ours))]
        pairs = iou(expected[:, None], found)
        overlaps += pairs.max(axis=1, initial=0).tolist()
        extra += (pairs.max(axis=0, initial=0) < 0.5).sum()
    return (
        f"of its {len(overlaps)} boxes, {np.mean(np.array(overlaps) >= 0.8):.1%} are matched to "
        f"0.8, and the mean overlap is {np.mean(overlaps):.3f}; {extra} more found"
    )


def _sure_boxes(notes: Path) -> dict[float, np.ndarray]:
    looks = map(json.loads, notes.read_text().splitlines())
    boxes = {time: np.reshape(found, (-1, 5)) for time, found in looks}
    return {time: found[found[:, 4] >= CROP.threshold] for time, found in boxes.items()}
