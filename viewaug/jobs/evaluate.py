"""Scoring a finished run on clips that it did not learn from."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewaug.config.keys import flat, key_of
from viewaug.config.request import Request
from viewaug.config.settings import Settings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, partition
from viewaug.data.footage.fingerprint import fingerprint, sampled
from viewaug.data.names import listed
from viewaug.data.split import Split, write_split
from viewaug.errors import UserError
from viewaug.evaluation.metrics import prediction_table
from viewaug.evaluation.outcome import record_predictions
from viewaug.evaluation.selection import select_clips
from viewaug.events.background import named
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.event_test import found_events
from viewaug.jobs.machine import on_machine
from viewaug.jobs.predict import score_named
from viewaug.jobs.run import load, require_finite
from viewaug.jobs.settings import config_of, stored_with
from viewaug.methods.contract import Scoring
from viewaug.methods.registry import find_settings
from viewaug.runs.adapted import read_adaptations
from viewaug.runs.claim import claimed
from viewaug.runs.config import read_config, write_config
from viewaug.runs.folder import CONFIG, EVENTS, FAULTS, METRICS, PREDICTIONS, SPLIT, read_record
from viewaug.schema import parse
from viewaug.terminal import say

_KEYS = ("data", "protocol", "events", "cache_dir", "batch_size", "workers")
"""All else comes from the model's file."""
_FILTERS = {"protocol.test_views", "protocol.disjoint_subjects"}
"""These narrow or widen what is scored. Any other key of a protocol asks for its test set."""


def evaluate(run: Path, request: Request, output: Path) -> None:
    """Write metrics.json, predictions.csv, split.csv and config.yaml into `output`."""
    typed = parse(find_settings(str(request.values["method"])), request.values)
    with on_machine(typed.trainer):  # The run's own trainer was for another machine.
        _evaluate(run, request, output)


def _evaluate(run: Path, request: Request, output: Path) -> None:
    opened = load(run)
    model, settings, own = opened.model, _settings(run, request), flat(read_config(run))
    dataset = Dataset(settings, model.sources, output)
    keys, disjoint = set(map(key_of, request.overrides)), settings.protocol.disjoint_subjects
    by_protocol = any(key.partition(".")[0] == "protocol" for key in keys - _FILTERS)

    def attempt(cache: Cache) -> None:
        candidates, left_out = _clips(dataset, by_protocol)
        chosen = select_clips(
            candidates,
            run / SPLIT,
            named(model.classes),
            same_dataset=own["data.name"] == settings.data.name,
            disjoint_subjects=disjoint,
            chosen=by_protocol or (disjoint is False and "protocol.disjoint_subjects" in keys),
        )
        _mention_adapted_footage(run, chosen.test)
        scores = score_named(
            model, chosen.test, Scoring(cache, settings.batch_size, settings.workers)
        )
        require_finite(scores, run)
        predictions = prediction_table(chosen.test, named(model.classes), scores)
        predictions["kind"] = list(map(chosen.people.kind, chosen.test))
        split = Split([], [], chosen.test, chosen.unused)
        # The time around the other clips of a recording, and around the run's own, is not tested.
        events = found_events(
            lambda: opened.recogniser, dataset, replace(split, train=chosen.learned + left_out)
        )
        write_config(output, {"run": str(run), "data": config_of(settings)["data"]})
        write_split(split, output / SPLIT)
        record_predictions(output, predictions, chosen.seen_views, disjoint is False, events=events)

    with claimed(output, [METRICS, PREDICTIONS, EVENTS, SPLIT, CONFIG], replaceable=[FAULTS]):
        dataset.retry_after_damage(attempt)
    say(f"The scores are in {output}")


def _settings(run: Path, request: Request) -> Settings:
    """The run's, but for what the user types. Another dataset has no use for its protocol."""
    changes: dict[str, Any] = {"protocol.test_views": None}
    if read_record(run).format == 1:  # It scored everyone by default, and not by choice.
        changes["protocol.disjoint_subjects"] = None
    changes |= request.set_by(request.overrides)
    if "data" in changes:
        changes["protocol"] = request.values["protocol"]
        own, new = read_config(run)["data"], changes["data"]
        if own["name"] == new["name"] and not new.get("fps"):  # Its frames are timed as they were.
            changes["data"] = new | {"fps": own.get("fps")}
    return parse(Settings, stored_with(run, changes, request, _KEYS))


def _clips(dataset: Dataset, by_protocol: bool) -> tuple[list[Clip], list[Clip]]:
    """Those that are asked for, and the others."""
    found = dataset.find()
    dataset.report(found.faults)
    if by_protocol:
        split = dataset.split(found)
        return split.test, split.train + split.val + split.unused
    present = {clip.view for clip in found.clips}
    views = set(dataset.settings.protocol.named("test_views") or present)
    if unknown := views - present:
        raise UserError(f"There is no camera {listed(unknown)}. There are: {listed(present)}.")
    return partition(found.clips, lambda clip: clip.view in views)


def _mention_adapted_footage(run: Path, clips: list[Clip]) -> None:
    videos = {Path(video) for step in read_adaptations(run) for video in step["videos"]}
    footage = set()
    for video in videos:
        with suppress(UserError):  # It may be gone by now.
            footage.add(fingerprint(video))
    if met := sum(sampled(clip.footage) in footage for clip in clips):
        say(
            f"Warning: the run adapted to the videos of {met:,} of these {len(clips):,} "
            "clips, without their labels. New footage may score lower."
        )
