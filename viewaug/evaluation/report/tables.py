"""The tables that compare settings. Scores are percentages, with their spread over seeds."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import pandas as pd

from viewaug.data.names import in_order
from viewaug.evaluation.report.results import Result, Setting


def pooled(setting: Setting, kind: str, metric: str) -> list[float]:
    """The score of each seed on all "seen" or all "unseen" cameras."""
    return [
        score for result in setting.results if (score := _pooled(result, kind, metric)) is not None
    ]


def _pooled(result: Result, kind: str, metric: str) -> float | None:
    scores: Any = dict(result.metrics)[kind]
    return 100 * scores[metric] if scores else None


def summary(settings: Sequence[Setting], metric: str) -> pd.DataFrame:
    """Seen and unseen cameras, and the gain on unseen ones over the matching baseline."""
    rows = []
    for setting in settings:
        unseen, baseline = pooled(setting, "unseen", metric), setting.baseline(settings)
        row = _heading(setting) | {
            "runs": str(len(setting.results)),
            "seen": _spread(pooled(setting, "seen", metric)),
            "unseen": _spread(unseen),
        }
        if baseline and unseen and (before := pooled(baseline, "unseen", metric)):
            row |= _gain(unseen, before)
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def by_camera(settings: Sequence[Setting], metric: str) -> pd.DataFrame:
    """Training cameras down and test cameras across, as in the paper."""
    views = in_order(view for s in settings for r in s.results for view in r.metrics["views"])
    rows = []
    for setting in sorted(settings, key=lambda setting: setting.train_views):
        row = _heading(setting)
        for view in views:
            scores: list[dict] = [dict(r.metrics["views"].get(view, {})) for r in setting.results]
            row[f"camera {view}"] = _spread([100 * s[metric] for s in scores if s])
        rows.append(row)
    return pd.DataFrame(rows)


def over_combinations(settings: Sequence[Setting], metric: str) -> pd.DataFrame:
    """The mean over every pair of a training set and an unseen camera, where there are several."""
    rows = []
    for name in dict.fromkeys(setting.name for setting in settings):
        alike = [setting for setting in settings if setting.name == name]
        cells = defaultdict(list)
        for result in (result for setting in alike for result in setting.results):
            views: dict = result.metrics["views"]
            for view in views.keys() - result.train_views:
                cells[result.train_views, view].append(100 * views[view][metric])
        if len(alike) > 1 and cells:
            mean = statistics.mean(map(statistics.mean, cells.values()))
            rows.append({"setting": name, "combinations": str(len(cells)), "mean": f"{mean:.1f}"})
    return pd.DataFrame(rows)


def worst_clips(setting: Setting, count: int = 10) -> pd.DataFrame:
    """The clips that most seeds get wrong, most confidently."""
    predictions = pd.concat([result.predictions() for result in setting.results])
    wrong = predictions[predictions["label"] != predictions["predicted"]]
    clips = wrong.groupby(["video", "start", "view", "label", "predicted"])["score"]
    worst = clips.agg(runs="size", score="mean").nlargest(count, ["runs", "score"])
    return worst.round(3).reset_index().astype(str)


def _heading(setting: Setting) -> dict[str, str]:
    return {"trained on": ", ".join(setting.train_views), "setting": setting.name}


def _spread(scores: Sequence[float]) -> str:
    if len(scores) < 2:
        return "".join(f"{score:.1f}" for score in scores)
    return f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"


def _gain(scores: Sequence[float], baseline: Sequence[float]) -> dict[str, str]:
    before = statistics.mean(baseline)
    gain, error = statistics.mean(scores) - before, 100 - before
    text = f"{gain:+.1f}"
    if min(len(scores), len(baseline)) > 1:  # The spread of the difference between two single runs.
        text += f" ± {(statistics.variance(scores) + statistics.variance(baseline)) ** 0.5:.1f}"
    return {"gain": text, "error removed": f"{gain / error:.0%}" if error else ""}
