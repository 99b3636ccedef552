"""Finished runs, read for comparison and grouped into settings that differ only in seed."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from xxhash import xxh3_64_hexdigest

from viewaug.config.keys import flat, key_of
from viewaug.data.names import in_order
from viewaug.data.protocol.people import People
from viewaug.data.split import clips_of, read_table
from viewaug.errors import UserError
from viewaug.evaluation.metrics import Metrics
from viewaug.evaluation.report.naming import Words, name_settings
from viewaug.files import natural_key
from viewaug.runs.adapted import is_adapted
from viewaug.runs.config import read_config
from viewaug.runs.folder import METRICS, PREDICTIONS, RECORD, SPLIT, read_record
from viewaug.terminal import say

# These do not change what a run learns. The training cameras get a column of their own.
_IGNORED = (
    *("seed", "resume", "cache_dir", "workers", "preview_clips", "logger.", "model.fast"),
    *("trainer.enable_", "trainer.log_", "protocol.train_views", "data.train_views"),
)
# These belong to the recipe, so a baseline may differ in them from the runs that it stands beside.
_RECIPE = (
    "recipe",
    "max_angle",
    "yaw",
    "pitch",
    "views",
    "block",
    "control",
    "depth.",
    "camera.",
    "robust.",
)


@dataclass(frozen=True)
class Result:
    folder: Path
    config: dict[str, Any]
    """Flat, with dotted keys."""
    overrides: list[str]
    train_views: tuple[str, ...]
    metrics: Metrics
    people: People
    dataset: str
    """A digest of the clips: their footage, times, labels, cameras and subjects."""
    division: str
    """A digest of which clips are in which part."""

    def predictions(self) -> pd.DataFrame:
        try:
            table = read_table(self.folder / PREDICTIONS).astype({"score": float})
            if "kind" not in table:  # Format 1.
                table["kind"] = list(map(self.people.kind, clips_of(table)))
        except (ValueError, KeyError) as error:
            raise UserError(f"{PREDICTIONS} in {self.folder} is damaged.") from error
        return table

    def cameras(self, side: str) -> list[str]:
        """Those that the pooled "seen" or "unseen" score covers."""
        views = [v for v in self.metrics["views"] if (v in self.train_views) == (side == "seen")]
        pooled: Any = dict(self.metrics)[side] or {}
        return pooled.get("cameras", views)


@dataclass(frozen=True)
class Setting:
    """Runs on the same clips that differ only in their seed."""

    words: Words
    results: list[Result]

    @property
    def name(self) -> str:
        return " ".join(self.words.values())

    @property
    def config(self) -> dict[str, Any]:
        return self.results[0].config

    @property
    def train_views(self) -> tuple[str, ...]:
        return self.results[0].train_views

    @property
    def is_baseline(self) -> bool:
        config = self.config
        rotates = config.get("max_angle") or config.get("yaw") or config.get("pitch")
        extras = any(value for key, value in config.items() if key.startswith("robust."))
        plain = config.get("recipe_name") in ("baseline", "paper") and not extras
        return plain and not rotates

    def identity(self, *ignored: str) -> str:
        return _identity(self.results[0], ignored)

    def baseline(self, settings: Sequence["Setting"]) -> "Setting | None":
        """The same training with no recipe, if it is among `settings`."""
        if self.is_baseline:
            return None
        baselines, own = [s for s in settings if s.is_baseline], self.identity(*_RECIPE)
        twins = [s for s in baselines if s.identity(*_RECIPE) == own]
        # A recipe may set any key, so two recipes that were given one command are twins too.
        recipe = self.config.get("recipe_name")
        others = [s for s in baselines if s.config.get("recipe_name") != recipe]
        twins += [s for s in others if s._command() == self._command()]
        return next(iter(twins), None)

    def _command(self) -> tuple[object, ...]:
        typed = self.results[0].overrides
        kept = {o for o in typed if not key_of(o).startswith((*_IGNORED, *_RECIPE))}
        return self.train_views, self.results[0].dataset, self.results[0].division, kept


def read_settings(paths: Sequence[Path]) -> list[Setting]:
    """Every finished run at or below `paths`. A setting is named by what sets it apart."""
    folders = sorted({run.resolve() for path in paths for run in _runs(path)}, key=_path_order)
    for folder in folders:
        if is_adapted(folder):
            say(f"Leaving out {folder}, which adapt made. Score it with viewaug evaluate.")
        elif not (folder / METRICS).is_file():
            say(f"Leaving out {folder}, which has not finished.")
        elif not (folder / PREDICTIONS).is_file():
            say(f"Leaving out {folder}, which scored no clips.")
    results = [
        _read(folder)
        for folder in folders
        if (folder / PREDICTIONS).is_file() and (folder / METRICS).is_file()
    ]
    if not results:
        raise UserError(f"There is no finished run with scores in {', '.join(map(str, paths))}.")

    groups: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        groups[_identity(result, ())].append(result)
    names = name_settings(
        [_compared(group[0], ()) for group in groups.values()],
        [{key_of(o) for result in group for o in result.overrides} for group in groups.values()],
        [group[0].train_views for group in groups.values()],
    )
    settings = _named_by_data(list(map(Setting, names, groups.values())))
    for setting in settings:
        if len({result.config.get("seed") for result in setting.results}) < len(setting.results):
            say(f"Warning: runs of '{setting.name}' share a seed, so its spread is too small.")
    return settings


def _named_by_data(settings: list[Setting]) -> list[Setting]:
    """Settings of one name whose clips differ gain a digest of them."""

    def rivals(setting: Setting) -> list[Result]:
        return [other.results[0] for other in settings if other.name == setting.name]

    named = []
    for setting in settings:
        own, words = setting.results[0], dict(setting.words)
        if any(other.dataset != own.dataset for other in rivals(setting)):
            words["clips"] = f"clips={own.dataset[:6]}"
        twins = [
            r
            for r in rivals(setting)
            if (r.dataset, r.train_views) == (own.dataset, own.train_views)
        ]
        if len(twins) > 1:
            words["split"] = f"split={own.division[:6]}"
        named.append(Setting(words, setting.results))
    return named


def _runs(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        raise UserError(f"{path} is not a folder. Name runs, or the folder of a sweep.")
    for folder, children, files in os.walk(path):
        if RECORD in files:
            children.clear()
            yield Path(folder)


def _path_order(path: Path) -> tuple[str, str]:
    return natural_key(str(path))


def _read(folder: Path) -> Result:
    overrides = list(map(str, read_record(folder).overrides))
    try:
        metrics, split = json.loads((folder / METRICS).read_bytes()), read_table(folder / SPLIT)
        train_views = tuple(in_order(split["view"][split["split"] == "train"]))
        events = {"events": metrics["events"]} if "events" in metrics else {}
        kept: Any = {key: metrics[key] for key in ("views", "seen", "unseen")} | events
        people = People.of(clips_of(split[split["split"].isin(["train", "val"])]))
        digests = _digests(split)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{METRICS} or {SPLIT} in {folder} is damaged.") from error
    config = flat(read_config(folder))
    return Result(folder, config, overrides, train_views, kept, people, *digests)


def _digests(split: pd.DataFrame) -> list[str]:
    """Without the parts, and with them. Paths count only where there are no fingerprints."""
    table = split.drop(columns="video") if "footage" in split else split
    rows = (own.to_numpy().tolist() for own in (table.drop(columns="split"), table))
    return [xxh3_64_hexdigest(json.dumps(sorted(own)).encode()) for own in rows]


def _identity(result: Result, ignored: Sequence[str]) -> str:
    """The clips stand for `data.root`: one place may hold other data, and data may move."""
    config = _compared(result, (*ignored, "data.root"))
    return json.dumps([result.division, config], sort_keys=True, default=str)


def _compared(result: Result, ignored: Sequence[str]) -> dict[str, Any]:
    return {k: v for k, v in result.config.items() if not k.startswith((*_IGNORED, *ignored))}
