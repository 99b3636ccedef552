"""Events on unseen cameras and new people: `python -m benchmarks.untrimmed --data FOLDER`.

Each track trains the default model on one camera. Its events are compared with those of sliding
windows through the same model, which has a background class. Finished runs are not trained again.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

import viewaug
from benchmarks.joined import join_ixmas
from benchmarks.recordings import render_recordings
from viewaug.cli.main import main as command
from viewaug.config.request import Request
from viewaug.data.protocol.untrimmed import Span, Stretch
from viewaug.data.split import Split, read_table, write_table
from viewaug.evaluation.printing import print_table
from viewaug.evaluation.timelines import CAPTION, FIGURES, event_table
from viewaug.events.background import BACKGROUND
from viewaug.events.finder import Recogniser
from viewaug.events.footage import Footage
from viewaug.events.metrics import score_events
from viewaug.events.prediction import Event
from viewaug.events.scorer import Scorer
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.event_test import events_in
from viewaug.jobs.settings import resolve
from viewaug.perception.boxes import union
from viewaug.terminal import progress


@dataclass(frozen=True)
class Track:
    manifest: Callable[[Path, Path, str], Path]
    """From the folder of data, one for recordings, and the cameras."""
    train: str
    test: str
    """Subjects."""


def _joined(data: Path, folder: Path, cameras: str) -> Path:
    return join_ixmas(data / "ixmas", folder)


def _rendered(seed: int) -> Callable[[Path, Path, str], Path]:
    """Six people alone, and two pairs."""
    casts = [*((subject,) for subject in range(1, 7)), (7, 8), (9, 10)]
    return lambda _, folder, cameras: render_recordings(
        folder, casts, list(map(int, cameras.split(","))), seed
    )


TRACKS = {
    "development": {
        "joined": Track(_joined, "apu,daniel,jerome,rk", "engin,mustafa,tola"),
        "rendered": Track(_rendered(1), "1,2,3,4,5,6", "7,8,9,10"),
    },
    "final": {
        "joined": Track(_joined, "apu,engin,mustafa,tola", "daniel,jerome,rk"),
        "rendered": Track(_rendered(0), "1,2,3,4,5,6", "7,8,9,10"),
    },
}
CAMERAS = {"joined": "2,3,4,5", "rendered": "2,3,4"}
"""For the test. Camera 1 trains."""


class Noted(Scorer):
    """A scorer whose windows are kept, so that the baseline costs nothing more."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        for name in ("seconds", "frames", "costly", "detector", "side"):
            setattr(self, name, getattr(scorer, name))
        self.spans: list[Span] = []
        self.scores: list[np.ndarray] = []
        self.boxes: list[np.ndarray | None] = []

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        scores = self._scorer.score(footage, spans)
        self.spans += spans
        self.scores += list(scores)
        for people in map(footage.sightings, spans):
            singled_out = people and people.rooms is not None
            shares = np.tile(footage.size, 2)
            self.boxes.append(union(np.vstack(people.people)) / shares if singled_out else None)
        return scores


def sliding_windows(model: Recogniser, streams: dict[str, Noted], weight: float) -> list[Event]:
    """Windows of the classes' median length, which overlap by half. Each names its middle half.

    Neighbours with one best class merge. An empty scene, which has no windows, is background.
    """
    if not (sparsest := min(streams.values(), key=lambda own: len(own.spans))).spans:
        return []
    length = min(
        np.median([own.usual for own in model.profile.durations.values()]), sparsest.seconds
    )
    spans = np.array(sparsest.spans)
    starts = np.arange(spans.min(), spans.max(), length / 2)
    spans = spans[np.unique(_nearest(spans, np.c_[starts, starts + length]))]
    spans = spans[np.argsort(spans.sum(1))]
    scores = model.combine(
        {
            n: np.array(own.scores)[_nearest(np.array(own.spans), spans)]
            for n, own in streams.items()
        }
    )
    scores[:, model.classes.index(BACKGROUND)] *= weight
    boxes = [sparsest.boxes[n] for n in _nearest(np.array(sparsest.spans), spans)]
    visits = np.cumsum(np.r_[False, spans[1:, 0] >= spans[:-1, 1]])
    events = []
    for (_, best), run in groupby(range(len(spans)), lambda n: (visits[n], scores[n].argmax())):
        own, quarter = list(run), np.diff(spans).max() / 4
        box = None if boxes[own[0]] is None else tuple(union(np.array([boxes[n] for n in own])))
        start, end = spans[own[0]].mean() - quarter, spans[own[-1]].mean() + quarter
        events.append(Event(start, end, model.classes[best], scores[own, best].mean(), box=box))
    return [event for event in events if event.label != BACKGROUND]


def _nearest(spans: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return np.abs(wanted[:, None] - spans).sum(2).argmin(1)


def timelines(model: Recogniser, stretch: Stretch) -> dict[str, list[Event]]:
    """Of the decoder and of the baselines, from one pass over the footage."""
    made: list[dict[str, Noted]] = []

    def scorers() -> dict[str, Noted]:
        made.append({name: Noted(own) for name, own in model.scorers().items()})
        return made[-1]

    found = {"viewaug": events_in(replace(model, scorers=scorers), stretch)}
    for name, weight in {"": 1, ", with the run's threshold": model.profile.background}.items():
        each = (sliding_windows(model, streams, weight) for streams in made)
        found[f"sliding windows{name}"] = [event for events in each for event in events]
    return found


def main(arguments: list[str] | None = None) -> None:
    options = _parse(arguments)
    for name in [options.track] if options.track else CAMERAS:
        track, cameras = TRACKS[options.folds][name], options.cameras or CAMERAS[name]
        folder = options.output / options.folds / (name + "-unlabelled" * options.unlabelled)
        manifest = track.manifest(
            options.data, options.output / "recordings" / name, f"1,{cameras}"
        )
        rows = read_table(manifest)
        rows["video"] = [str(manifest.resolve().parent / video) for video in rows["video"]]
        taught = rows[(rows["view"] == "1") & rows["subject"].isin(track.train.split(","))]
        if options.unlabelled:
            taught = taught.sample(frac=0.8, random_state=0).sort_index()
        tested = rows[
            rows["view"].isin(cameras.split(",")) & rows["subject"].isin(track.test.split(","))
        ]
        own = [
            "protocol.train_views=all",
            "resume=true",
            "logger=none",
            f"hydra.run.dir='{folder}'",
        ]
        command(
            ["train", *_data(taught, folder.with_suffix(".train.csv")), *own, *options.overrides]
        )
        _test(name, folder, _data(tested, folder.with_suffix(".test.csv")))


def _data(rows: pd.DataFrame, manifest: Path) -> list[str]:
    write_table(rows, manifest)
    return ["data=manifest", f"data.root='{manifest.resolve()}'"]


def _test(name: str, run: Path, overrides: list[str]) -> None:
    model = viewaug.load(run).recogniser
    dataset = Dataset(resolve(Request.compose(overrides).values), ("rgb",), run)
    found = defaultdict(list)
    for stretch in progress(
        dataset.stretches(Split([], [], dataset.find().clips, []), "test"), "Scanning"
    ):
        for method, events in timelines(model, stretch).items():
            found[method].append((stretch, events))
    tables = {method: event_table(own) for method, own in found.items()}
    write_table(pd.concat(t.assign(method=m) for m, t in tables.items()), run / "compared.csv")
    rows = []
    for method, table in tables.items():
        for camera, own in [("all", table), *table.groupby("view")]:
            scores: dict = dict(score_events(own))
            rows.append((method, camera, scores["events"], *map(scores.get, FIGURES)))
    print_table(pd.DataFrame(rows, columns=["method", "camera", "events", *FIGURES]), name, CAPTION)


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("overrides", nargs="*", help="for training, such as model=x3d_tiny")
    add("--data", type=Path, required=True, help="has ixmas/")
    add("--folds", choices=TRACKS, default="development")
    add("--track", choices=CAMERAS, help="by default both")
    add("--cameras", help="those to test on, such as 2,4; by default all but the first")
    add("--unlabelled", action="store_true", help="drop the labels of a fifth of the events")
    add("--output", type=Path, default=Path("outputs/untrimmed"))
    return parser.parse_intermixed_args(arguments)


if __name__ == "__main__":
    main()
