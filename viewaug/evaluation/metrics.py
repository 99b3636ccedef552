"""Predictions per clip, and their scores per camera."""

from collections.abc import Collection, Sequence
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd

from viewaug.data.clip import Clip
from viewaug.data.names import in_order
from viewaug.data.protocol.people import MIXED, STRANGERS
from viewaug.data.split import clip_table
from viewaug.evaluation.intervals import LEVEL, METRICS, estimate

SIDES = ("seen", "unseen")
MOST_CLASSES = 60
"""In a confusion matrix, which grows with their square and is unreadable beyond this."""
OTHER_CLASSES = "(other classes)"


class Scores(TypedDict):
    clips: int
    accuracy: float
    mean_class_recall: float
    mean_class_precision: float


class Figures(Scores):
    """Scores, with all that it takes to judge them."""

    kind: str
    interval: dict[str, Any]
    """`level`, `over` and `count`, and the low and high end for each score."""
    classes: dict[str, dict[str, float]]
    kinds: NotRequired[dict[str, "Figures"]]
    """Where the kind is mixed, each kind by itself."""
    cameras: NotRequired[list[str]]
    """Those that a pooled score covers."""


class Metrics(TypedDict):
    """The content of metrics.json."""

    views: dict[str, Figures]
    seen: Figures | None
    unseen: Figures | None
    events: NotRequired[dict[str, Any]]
    """Where the test has untrimmed recordings. See `event_metrics`."""
    note: NotRequired[str]


def prediction_table(
    clips: Sequence[Clip], classes: Sequence[str], scores: np.ndarray
) -> pd.DataFrame:
    """Each clip's row, with the best of its scores (clips, classes) and that class's name."""
    table, place = clip_table(clips, "test"), 7  # Ahead of the columns that format 1 lacked.
    table.insert(place, "predicted", [classes[index] for index in scores.argmax(1)])
    table.insert(place + 1, "score", scores.max(1))
    return table


def score(predictions: pd.DataFrame) -> Scores:
    """Means are over the classes that these clips have."""
    classes = score_classes(predictions)
    return Scores(
        clips=len(predictions),
        accuracy=float((predictions["label"] == predictions["predicted"]).mean()),
        mean_class_recall=float(classes["recall"].mean()),
        mean_class_precision=float(classes["precision"].mean()),
    )


def score_classes(predictions: pd.DataFrame) -> pd.DataFrame:
    """Clips, recall and precision by class. One that is never predicted has precision 0."""
    right = predictions["label"] == predictions["predicted"]
    classes = right.groupby(predictions["label"]).agg(clips="size", recall="mean")
    precision = right.groupby(predictions["predicted"]).mean()
    return classes.assign(precision=precision.reindex(classes.index, fill_value=0))


def kind_of(predictions: pd.DataFrame) -> str:
    kinds = set(predictions["kind"])
    return kinds.pop() if len(kinds) == 1 else MIXED


def figures(predictions: pd.DataFrame) -> Figures:
    ends = {metric: estimate([predictions], metric) for metric in METRICS}
    interval = {"level": LEVEL, "over": ends["accuracy"].over, "count": ends["accuracy"].count}
    result = Figures(
        **score(predictions),
        kind=kind_of(predictions),
        interval=interval | {metric: [own.low, own.high] for metric, own in ends.items()},
        classes=score_classes(predictions).to_dict("index"),
    )
    if result["kind"] == MIXED:
        result["kinds"] = {str(kind): figures(rows) for kind, rows in predictions.groupby("kind")}
    return result


def score_views(
    predictions: pd.DataFrame, seen_views: Collection[str], everyone: bool = False
) -> Metrics:
    view, pooled = predictions["view"], pooled_figures(predictions, seen_views, everyone)
    views = {name: figures(predictions[view == name]) for name in in_order(view)}
    return Metrics(views=views, seen=pooled["seen"], unseen=pooled["unseen"])


def pooled_figures(
    predictions: pd.DataFrame, seen_views: Collection[str], everyone: bool
) -> dict[str, Figures | None]:
    """Unless `everyone` counts, cameras that show new people are pooled without the others."""

    def pooled(rows: pd.DataFrame) -> Figures | None:
        new = rows["kind"].isin(STRANGERS)
        rows = rows if everyone or not new.any() else rows[new]
        return {**figures(rows), "cameras": in_order(rows["view"])} if len(rows) else None

    seen = predictions["view"].isin(seen_views)
    return {"seen": pooled(predictions[seen]), "unseen": pooled(predictions[~seen])}


def with_few_classes(predictions: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Label and prediction, with all but the most confused classes as one; and the classes."""
    pairs = predictions[["label", "predicted"]]
    classes = in_order(pairs.to_numpy().ravel())
    if len(classes) <= MOST_CLASSES:
        return pairs, classes
    errors = pairs[pairs["label"] != pairs["predicted"]].stack().value_counts()
    worst = errors.reindex(classes, fill_value=0).nlargest(MOST_CLASSES).index
    return pairs.where(pairs.isin(set(worst)), OTHER_CLASSES), [*in_order(worst), OTHER_CLASSES]


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts of clips, with true classes down and predicted classes across."""
    pairs, classes = with_few_classes(predictions)
    counts = pairs.value_counts().unstack(fill_value=0)
    return counts.reindex(index=classes, columns=classes, fill_value=0)
