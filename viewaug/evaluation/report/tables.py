"""The tables that compare settings. Scores are percentages, with their spread over seeds."""

import statistics
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import pandas as pd

from viewaug.data.names import in_order
from viewaug.evaluation.intervals import Estimate, estimate
from viewaug.evaluation.metrics import SIDES, kind_of
from viewaug.evaluation.printing import DETAILS
from viewaug.evaluation.report.results import Result, Setting
from viewaug.evaluation.timelines import FIGURES, events_by_camera


def pooled(setting: Setting, side: str, metric: str) -> list[float]:
    """The score of each seed on the "seen" or the "unseen" cameras."""
    figures: list[Any] = [dict(result.metrics)[side] for result in setting.results]
    return [100 * scores[metric] for scores in figures if scores]


def summary(settings: Sequence[Setting], metric: str) -> pd.DataFrame:
    """Seen and unseen cameras, and the gain on unseen ones over the matching baseline."""
    rows = []
    for setting in settings:
        row = _heading(setting) | {"runs": str(len(setting.results))}
        runs = list(map(Result.predictions, setting.results))
        sides = {side: _on(runs, setting.results[0].cameras(side)) for side in SIDES}
        for side, own in sides.items():
            row |= _score(side, pooled(setting, side, metric), own, metric)
        if sides["unseen"] and (baseline := setting.baseline(settings)):
            others = list(map(Result.predictions, baseline.results))
            if others := _on(others, baseline.results[0].cameras("unseen")):
                row |= _gain(pooled(setting, "unseen", metric), pooled(baseline, "unseen", metric))
                row["gain" + DETAILS[0]] = _ends(estimate(sides["unseen"], metric, others), "+")
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def by_camera(settings: Sequence[Setting], metric: str) -> pd.DataFrame:
    """Training cameras down and test cameras across, as in the paper."""
    views = in_order(view for s in settings for r in s.results for view in r.metrics["views"])
    rows = []
    for setting in sorted(settings, key=lambda setting: setting.train_views):
        row, runs = _heading(setting), list(map(Result.predictions, setting.results))
        for view in views:
            scores: list[dict] = [dict(r.metrics["views"].get(view, {})) for r in setting.results]
            own = [100 * s[metric] for s in scores if s]
            row |= _score(f"camera {view}", own, _on(runs, [view]), metric)
        rows.append(row)
    return pd.DataFrame(rows)


def over_combinations(settings: Sequence[Setting], metric: str) -> pd.DataFrame:
    """The mean over every pair of a training set and an unseen camera, where there are several.

    Pairs that score different kinds of people are not averaged together.
    """
    rows = []
    for name in dict.fromkeys(setting.name for setting in settings):
        alike = [setting for setting in settings if setting.name == name]
        kinds = defaultdict(list)
        for setting in alike if len(alike) > 1 else ():
            runs = list(map(Result.predictions, setting.results))
            for view in in_order(setting.results[0].metrics["views"].keys() - setting.train_views):
                if pair := _on(runs, [view]):
                    kinds[kind_of(pair[0])].append(pair)
        for pairs in kinds.values():
            tables = [table for pair in pairs for table in pair]
            mean = estimate(tables, metric, weights=[1 / len(p) for p in pairs for _ in p])
            row = {"setting": name, "combinations": str(len(pairs))}
            row["mean"] = f"{100 * mean.value:.1f}"
            rows.append(row | _details("mean", mean, pd.concat([pair[0] for pair in pairs])))
    return pd.DataFrame(rows)


def event_scores(settings: Sequence[Setting]) -> pd.DataFrame:
    """A row for each camera of each setting that was tested on untrimmed recordings."""
    rows = []
    for setting in settings:
        scored = [run.metrics["events"] for run in setting.results if "events" in run.metrics]
        runs = [events_by_camera(events, setting.train_views) for events in scored]
        cameras = pd.concat(runs).groupby(["camera", "kind", "events"], sort=False) if runs else ()
        for (camera, kind, events), own in cameras:
            row = _heading(setting) | {"camera": camera, "kind": kind, "events": events}
            for name in FIGURES:
                scale = 1 if name.endswith("hour") else 100
                row[name.replace("_", " ")] = _spread((scale * own[name]).tolist())
            rows.append(row)
    return pd.DataFrame(rows)


def worst_clips(setting: Setting, count: int = 10) -> pd.DataFrame:
    """The clips that most seeds get wrong, most confidently."""
    predictions = pd.concat([result.predictions() for result in setting.results])
    wrong = predictions[predictions["label"] != predictions["predicted"]]
    clips = wrong.groupby(["video", "start", "view", "label", "predicted"])["score"]
    worst = clips.agg(runs="size", score="mean").nlargest(count, ["runs", "score"])
    return worst.round(3).reset_index().astype(str)


def commonest_mistakes(setting: Setting, count: int = 10) -> pd.DataFrame:
    """Pairs of classes, over all seeds. They remain legible however many classes there are."""
    predictions = pd.concat([result.predictions() for result in setting.results])
    wrong = predictions[predictions["label"] != predictions["predicted"]]
    return wrong.value_counts(["label", "predicted"]).head(count).reset_index().astype(str)


def _on(runs: Sequence[pd.DataFrame], views: Collection[str]) -> list[pd.DataFrame]:
    return [own for run in runs if len(own := run[run["view"].isin(views)])]


def _score(
    name: str, scores: Sequence[float], runs: Sequence[pd.DataFrame], metric: str
) -> dict[str, str]:
    if not runs:
        return {name + end: "" for end in ("", *DETAILS)}
    return {name: _spread(scores)} | _details(name, estimate(runs, metric), runs[0])


def _details(name: str, score: Estimate, clips: pd.DataFrame) -> dict[str, str]:
    cells = _ends(score), f"{score.count} {score.over}", str(len(clips)), kind_of(clips)
    return {name + end: cell for end, cell in zip(DETAILS, cells, strict=True)}


def _ends(score: Estimate, sign: str = "") -> str:
    return f"[{100 * score.low:{sign}.1f}, {100 * score.high:{sign}.1f}]"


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
