"""The real footage that several benchmarks use."""

from pathlib import Path

import pandas as pd

from benchmarks import harness
from viewaug.data.clip import Clip
from viewaug.video.decode import iter_frames, probe
from viewaug.video.encode import write_video

ROOM = "people/one-by-one-person-detection.mp4"
_TWO_VISITS = 47, 89
"""Seconds of it. Somebody is in the room for 77% of them, and for 78% of the whole."""


def room_recording(data: Path, folder: Path) -> tuple[Path, str]:
    """The video and its title. A quick run gets a part, which is written in `folder`."""
    if not harness.quick:
        return data / ROOM, "the room recording"
    write_video(folder / "room.mp4", iter_frames(data / ROOM, *_TWO_VISITS), probe(data / ROOM).fps)
    return folder / "room.mp4", f"{_TWO_VISITS[1] - _TWO_VISITS[0]} s of the room recording"


def film_clips(data: Path, count: int) -> list[Clip]:
    """HMDB's clips from the front and the back, spread evenly over its classes.

    No setting of the pretrained models was chosen on them.
    """
    folder = data / "hmdb_views"
    rows = pd.read_csv(folder / "manifest.csv").query("view in ('front', 'back')")
    rows = rows.iloc[[number * len(rows) // count for number in range(count)]]
    return [Clip(folder / row.video, row.label, row.view) for row in rows.itertuples()]
