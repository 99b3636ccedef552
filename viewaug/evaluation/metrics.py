"""Predictions per clip, and their scores per camera."""

from collections.abc import Collection, Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

from viewaug.data.clip import Clip
from viewaug.data.names import in_order
from viewaug.data.split import clip_table


class Scores(TypedDict):
    clips: int
    accuracy: float
    mean_class_recall: float
    mean_class_precision: float


class Metrics(TypedDict):
    """The content of metrics.json."""

    views: dict[str, Scores]
    seen: Scores | None
    unseen: Scores | None


def prediction_table(
    clips: Sequence[Clip], classes: Sequence[str], scores: np.ndarray
) -> pd.DataFrame:
    """Each clip's row, with the best of its scores (clips, classes) and that class's name."""
    predicted = [classes[index] for index in scores.argmax(1)]
    return clip_table(clips).assign(split="test", predicted=predicted, score=scores.max(1))


def score(predictions: pd.DataFrame) -> Scores:
    """Means are over the classes that these clips have. One never predicted has precision 0."""
    right = predictions["label"] == predictions["predicted"]
    recall = right.groupby(predictions["label"]).mean()
    precision = right.groupby(predictions["predicted"]).mean().reindex(recall.index, fill_value=0)
    return Scores(
        clips=len(predictions),
        accuracy=float(right.mean()),
        mean_class_recall=float(recall.mean()),
        mean_class_precision=float(precision.mean()),
    )


def score_views(predictions: pd.DataFrame, seen_views: Collection[str]) -> Metrics:
    view = predictions["view"]
    seen, unseen = predictions[view.isin(seen_views)], predictions[~view.isin(seen_views)]
    return Metrics(
        views={name: score(predictions[view == name]) for name in in_order(view)},
        seen=score(seen) if len(seen) else None,
        unseen=score(unseen) if len(unseen) else None,
    )


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts of clips, with true classes down and predicted classes across."""
    classes = in_order([*predictions["label"], *predictions["predicted"]])
    counts = pd.crosstab(predictions["label"], predictions["predicted"])
    return counts.reindex(index=classes, columns=classes, fill_value=0)
