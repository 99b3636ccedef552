"""How every method reports its test: in the run folder, on the dashboard and in the terminal."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from viewaug.data.protocol.people import People
from viewaug.data.split import Split, write_table
from viewaug.evaluation.camera_table import camera_table, print_cameras
from viewaug.evaluation.metrics import Metrics, prediction_table, score_views
from viewaug.evaluation.printing import print_table
from viewaug.evaluation.streams import PREDICTED, print_streams, with_stream_scores
from viewaug.evaluation.timelines import CAPTION, event_metrics, events_by_camera
from viewaug.runs.folder import EVENTS, METRICS, PREDICTIONS, write_json
from viewaug.terminal import say

if TYPE_CHECKING:  # It brings W&B and Lightning, which `evaluate` does without.
    from viewaug.evaluation.dashboard import Dashboard

NOT_SCORED = "Nothing was scored, since the protocol holds out no test clips."


def record_test(
    run: Path,
    split: Split,
    scores: np.ndarray,
    dashboard: "Dashboard",
    summary: dict[str, Any],
    streams: dict[str, np.ndarray] | None = None,
    events: pd.DataFrame | None = None,
) -> None:
    """Report scores (test clips, classes), of which there may be none, and a method's summary."""
    if not split.test:
        metrics = Metrics(views={}, seen=None, unseen=None, note=NOT_SCORED)
        write_json(run / METRICS, {**metrics, **summary})
        print_streams(summary)
        say(NOT_SCORED)
        return
    kinds = list(map(People.of(split.train + split.val).kind, split.test))
    predictions = prediction_table(split.test, split.classes, scores).assign(kind=kinds)
    for name, own in (streams or {}).items():
        predictions[PREDICTED + name] = np.take(split.classes, own.argmax(1))
    seen = split.seen_views
    metrics = record_predictions(run, predictions, seen, split.everyone, summary, events)
    dashboard.show_results(metrics, seen, predictions)
    if events is not None:
        dashboard.show_events(metrics["events"], seen, events)


def record_predictions(
    run: Path,
    predictions: pd.DataFrame,
    seen: Collection[str],
    everyone: bool,
    summary: dict[str, Any] | None = None,
    events: pd.DataFrame | None = None,
) -> Metrics:
    """`events` is an `event_table`, if the test has untrimmed recordings."""
    metrics = score_views(predictions, seen, everyone)
    summary = with_stream_scores(summary or {}, predictions, seen, everyone)
    write_table(predictions, run / PREDICTIONS)
    if events is not None:
        pooled = {"seen": metrics["seen"], "unseen": metrics["unseen"]}
        cameras = {side: own["cameras"] if own else [] for side, own in pooled.items()}
        metrics["events"] = event_metrics(events, cameras)
        write_table(events, run / EVENTS)
    write_json(run / METRICS, {**metrics, **summary})  # Last: it marks a finished run.
    print_streams(summary)
    print_cameras(camera_table(metrics, seen))
    if events is not None:
        print_table(events_by_camera(metrics["events"], seen), "Events", CAPTION)
    return metrics
