"""The default model on a real room: `python -m benchmarks.room --data FOLDER`.

It trains on the recording's first four visits, and lists the events of the other two. It then
watches an hour of the empty room, which is noisy and slowly dims. A finished run is used again.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import viewaug
from benchmarks.footage import ROOM
from viewaug.data.split import write_table
from viewaug.events.metrics import match
from viewaug.events.prediction import Event
from viewaug.jobs.run import Run
from viewaug.video.decode import iter_frames

RUN = Path("outputs/room")
LAST_VISITS = 90, 138
EMPTY = 0, 4
"""Seconds of the recording."""
NOISE, DARKEST = 6.0, 0.1
"""In grey levels, and the share of the light that is left at the end."""


def labels(data: Path) -> pd.DataFrame:
    return pd.read_csv(data / "people/room_events.csv").assign(video=(data / ROOM).resolve())


def trained(data: Path, folder: Path = RUN) -> Run:
    if (folder / "metrics.json").exists():
        return viewaug.load(folder)
    rows = labels(data)
    write_table(rows[rows["end"] < LAST_VISITS[0]], manifest := folder.with_suffix(".csv"))
    return viewaug.train(
        data=manifest, output=folder, protocol={"train_views": "all"}, logger=None, resume=True
    )


def empty_room(data: Path, seconds: float, fps: float = 2) -> Iterator[tuple[np.ndarray, float]]:
    """Each frame with its time."""
    frames = list(iter_frames(data / ROOM, *EMPTY, max_fps=fps))
    noise = np.random.default_rng(0).normal(0, NOISE, (11, *frames[0].shape)).astype(np.float32)
    for number, light in enumerate(np.linspace(1, DARKEST, round(seconds * fps), dtype=np.float32)):
        frame = light * frames[number % len(frames)] + noise[number % len(noise)]
        yield frame.clip(0, 255).astype(np.uint8), number / fps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="has people/")
    parser.add_argument("--run", type=Path, default=RUN)
    options = parser.parse_args()
    run, rows = trained(options.data, options.run), labels(options.data)

    true = [Event(r.start, r.end, r.label, 1) for r in rows.itertuples() if r.end > LAST_VISITS[0]]
    found = [e for e in run.predict(options.data / ROOM).timeline if e.end > LAST_VISITS[0]]
    for event, number in zip(found, match(true, found), strict=True):
        verdict = "wrong" if number is None else f"is {true[number].start} to {true[number].end}"
        print(f"{event.label}, {event.start:.1f} to {event.end:.1f} s: {verdict}")
    print(f"{len(found)} events were found, and {len(true)} are true.")

    finder = run.finder()
    notices = [e for pair in empty_room(options.data, 3600) for e in finder.push(*pair)]
    print(f"An hour of the empty room has {len(notices + finder.flush()) // 2} events.")


if __name__ == "__main__":
    main()
