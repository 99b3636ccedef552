"""Confidence intervals for scores, and for differences between models tested on the same clips.

Clips of one person succeed or fail together, so the spread comes from leaving out one subject, or
recording, at a time. Student's t allows for there being few. A score's interval is then Clopper and
Pearson's for as many independent clips as would give that spread (Korn and Graubard, 1998), which
stays wide when two subjects happen to agree or every clip is right.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv, stdtrit

from viewaug.data.clip import BOX
from viewaug.data.footage.overlap import stretches
from viewaug.data.split import clips_of

LEVEL = 0.95
METRICS = ("accuracy", "mean_class_recall", "mean_class_precision")
_UPPER = (1 + LEVEL) / 2


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    over: str
    """What was left out in turn, such as "subjects"."""
    count: int
    """How many of those there are."""


def estimate(
    runs: Sequence[pd.DataFrame],
    metric: str,
    baseline: Sequence[pd.DataFrame] = (),
    weights: Sequence[float] | None = None,
) -> Estimate:
    """The mean `metric` of the runs' predictions, less that of any `baseline`, as a share.

    A difference is paired by subject. The interval is for other people, given these trained
    models; how much training varies with the seed is no part of it. Runs count alike, unless
    they have `weights`.
    """
    tables = [*runs, *baseline]
    own = np.array(weights or [1.0] * len(runs))
    factors = [*own / own.sum(), *(-1 / len(baseline) for _ in baseline)]
    rows = pd.concat(tables, ignore_index=True)
    cuts = np.cumsum([len(table) for table in tables])[:-1]

    def jackknife(groups: np.ndarray) -> tuple[float, float]:
        count = groups.max() + 1
        parts = zip(tables, np.split(groups, cuts), factors, strict=True)
        scores = sum(w * _without_each(table, ids, count, metric) for table, ids, w in parts)
        return float(scores[-1]), float((count - 1) * scores[:-1].var())  # type: ignore[index]

    groups, over = _groups(rows)
    count = int(groups.max()) + 1
    value, variance = jackknife(groups)
    if count < 2:
        return Estimate(value, -1.0 if baseline else 0.0, 1.0, over, count)
    # With one degree of freedom, t = 12.7 would make every interval span all scores. Two groups
    # borrow a second from the clips' own spread, which is a floor under theirs.
    t = stdtrit(max(count - 1, 2), _UPPER)
    clips = _independent_clips(rows, metric) / len(tables)
    if baseline:  # Subjects who agree by chance say no more than independent clips would.
        by_clip = rows.assign(video=_recordings(rows)).reindex(
            columns=["video", "start", "end", *BOX]
        )
        each = by_clip.groupby(list(by_clip), dropna=False).ngroup().to_numpy()
        margin = t * np.sqrt(max(variance, jackknife(each)[1], clips**-2))
        return Estimate(value, max(value - margin, -1.0), min(value + margin, 1.0), over, count)
    share = float(np.clip(value, 0, 1))
    size = min(clips, share * (1 - share) / variance) if variance > 1e-12 else clips
    size *= min(1, (stdtrit(max(clips - 1, 1), _UPPER) / t) ** 2)
    right, wrong = share * size, (1 - share) * size
    low = betaincinv(right, wrong + 1, 1 - _UPPER) if right > 1e-9 else 0
    high = betaincinv(right + 1, wrong, _UPPER) if wrong > 1e-9 else 1
    return Estimate(value, float(low), float(high), over, count)


def _groups(rows: pd.DataFrame) -> tuple[np.ndarray, str]:
    """Each row's number among the largest units of which there are several, and their name."""
    recordings, named = _recordings(rows), rows["subject"] != ""
    groups = ("subject " + rows["subject"]).where(named, recordings).factorize()[0]
    if groups.any():
        some = "subjects and recordings" if named.any() else "recordings"
        return groups, "subjects" if named.all() else some
    if (groups := recordings.factorize()[0]).any():
        return groups, "recordings of one subject"
    clips = clips_of(rows)
    numbers = {id(clip): n for n, stretch in enumerate(stretches(clips)) for clip in stretch}
    return np.array([numbers[id(clip)] for clip in clips]), "segments of one recording"


def _recordings(rows: pd.DataFrame) -> pd.Series:
    footage = rows.get("footage", rows["video"])
    return footage.where(footage.notna() & (footage != ""), rows["video"])


def _without_each(table: pd.DataFrame, groups: np.ndarray, count: int, metric: str) -> np.ndarray:
    """The metric without each of `count` groups in turn, and last with them all: (count + 1,).

    A group changes only the classes that it has, so the work grows with the clips alone.
    """
    classes, names = pd.concat([table["label"], table["predicted"]]).factorize()
    label, predicted = np.split(classes, 2)
    right = label == predicted
    if metric == "accuracy":
        label = predicted = np.zeros_like(label)
    tried = predicted if metric == "mean_class_precision" else label
    cells, place = np.unique(
        np.r_[label, tried] + len(names) * np.tile(groups, 2), return_inverse=True
    )
    group, name = np.divmod(cells, len(names))
    at_label, at_tried = np.split(place, 2)
    own = np.array(
        [np.bincount(at, minlength=len(cells)) for at in (at_label, at_label[right], at_tried)]
    )
    totals = np.array([np.bincount(name, counts, len(names)) for counts in own])

    def terms(counts: np.ndarray) -> np.ndarray:
        """Each class's score, and whether it has clips: (2, classes)."""
        clips, hits, tries = counts
        return np.array([hits / tries.clip(1), clips > 0])

    whole = terms(totals)
    changes = terms(totals[:, name] - own) - whole[:, name]
    sums, present = (
        row.sum() + np.bincount(group, change, count + 1)
        for row, change in zip(whole, changes, strict=True)
    )
    return np.where(present > 0, sums / present.clip(1), sums[-1] / present[-1])


def _independent_clips(rows: pd.DataFrame, metric: str) -> float:
    """A mean over classes of uneven size rests on fewer clips than there are."""
    sizes = rows["label"].value_counts()
    return len(rows) if metric == "accuracy" else len(sizes) ** 2 / (1 / sizes).sum()
