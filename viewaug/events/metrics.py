"""Scores for events: which predictions match true events, and what follows from that."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from viewaug.events.prediction import Event
from viewaug.perception.boxes import iou

OVERLAP = 0.5
"""The least intersection over union, in time, at which a prediction matches an event."""
SAME_PERSON = 0.3
"""The same of their boxes, where both have one."""

TRUE, PREDICTED, SCANNED = "true", "predicted", "scanned"
"""The `row`s of a table of events. A stretch of footage that was searched has a row too."""


class EventScores(TypedDict):
    events: int
    predicted: int
    hours: float
    precision: float
    recall: float
    f1: float
    mAP: float
    false_alarms_per_hour: float
    classes: dict[str, dict[str, float]]


def match(true: Sequence[Event], predicted: Sequence[Event]) -> list[int | None]:
    """For each prediction, the number of its true event. The surest choose first, and once."""
    matches: list[int | None] = [None] * len(predicted)
    starts, ends = np.array([(event.start, event.end) for event in true], float).reshape(-1, 2).T
    free = np.ones(len(true), bool)
    for number, event in sorted(enumerate(predicted), key=lambda pair: -pair[1].score):
        shared = np.minimum(ends, event.start + event.seconds) - np.maximum(starts, event.start)
        overlaps = shared / (ends - starts + event.seconds - shared)
        near = np.flatnonzero(free & (overlaps >= OVERLAP - 1e-9)).tolist()
        if alike := [own for own in near if _alike(true[own], event)]:
            matches[number] = best = max(alike, key=overlaps.__getitem__)
            free[best] = False
    return matches


def score_events(table: pd.DataFrame) -> EventScores:
    """Of rows with `row`, `label`, `start`, `end`, `score` and `matched`.

    Precision, recall and F1 count events of all classes together. mAP is the mean over the
    classes that have true events.
    """
    true, predicted, scanned = (table[table["row"] == row] for row in (TRUE, PREDICTED, SCANNED))
    hours, right = float((scanned["end"] - scanned["start"]).sum() / 3600), predicted["matched"]
    classes = {}
    for label, count in true["label"].value_counts().sort_index().items():
        own = predicted[predicted["label"] == label].sort_values("score", ascending=False)
        hits = own["matched"].to_numpy(bool)
        counts = _counts(int(hits.sum()), len(hits), count)
        classes[label] = {"events": count, **counts, "ap": average_precision(hits, count)}
    counts = _counts(int(right.sum()), len(predicted), len(true))
    return EventScores(
        events=len(true),
        predicted=len(predicted),
        hours=hours,
        precision=counts["precision"],
        recall=counts["recall"],
        f1=counts["f1"],
        mAP=float(np.mean([own["ap"] for own in classes.values()])),
        false_alarms_per_hour=float(len(right) - right.sum()) / hours,
        classes=classes,
    )


def average_precision(hits: np.ndarray, events: int) -> float:
    """Interpolated, as ActivityNet's is. `hits` says of each prediction, surest first, if it is."""
    precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
    return float(np.maximum.accumulate(precisions[::-1])[::-1][hits].sum() / events)


def _counts(right: int, predicted: int, true: int) -> dict[str, float]:
    return {
        "precision": right / max(predicted, 1),
        "recall": right / true,
        "f1": 2 * right / (predicted + true),
    }


def _alike(true: Event, predicted: Event) -> bool:
    if true.label != predicted.label:
        return False
    if true.box is None or predicted.box is None:
        return True
    return bool(iou(np.array(true.box), np.array(predicted.box)) >= SAME_PERSON)
