"""Fitting any method with a background class, and with what finding its events will need."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from viewaug.config.settings import Settings
from viewaug.data.clip import Clip
from viewaug.data.split import Split, clip_table, write_table
from viewaug.events.profile import Profile
from viewaug.events.review import Review
from viewaug.jobs.profiling import measure
from viewaug.methods.contract import Method, Scoring
from viewaug.methods.held_out import held_out_folds, held_out_scores
from viewaug.runs.folder import BACKGROUND_WINDOWS
from viewaug.terminal import say
from viewaug.training.context import FitContext
from viewaug.training.side_contexts import aside, remaining

_FOLDS = 2


def fit_for_events(
    method: type[Method],
    settings: Settings,
    split: Split,
    background: list[Clip],
    context: FitContext,
    alone: bool,
) -> tuple[Method, Profile]:
    """Only a process that trains `alone` reviews the background: several might not agree."""
    taught = replace(split, train=split.train + background)
    review, began = Review(taught.classes), time.monotonic()
    scoring = Scoring(context.cache, settings.batch_size, settings.workers)

    def fit_fold(rest: Split, number: int) -> Method:
        say(f"Training without fold {number}, to review the background.")
        return method.fit(settings, rest, remaining(aside(context, f"fold{number}"), began))

    if background and not alone:
        say(
            "Warning: on several devices the background is not searched for events without a "
            "label, and the thresholds keep their defaults. For both, set trainer.devices=1."
        )
    if method.holds_out:
        context = replace(context, review=review if alone or not background else None)
    elif background and alone:
        folds = held_out_folds(taught, _FOLDS)
        scores = held_out_scores(fit_fold, folds, taught.classes, scoring)
        taught = taught.without(review([clip for fold in folds for clip in fold.held], scores))
        context = remaining(context, began)
    model = method.fit(settings, taught, context)
    if not (method.holds_out or background) and split.val:
        review(split.val, np.nan_to_num(model.score_clips(split.val, scoring)))
    if background:
        _record(background, review, context.folder / BACKGROUND_WINDOWS)
    return model, review.with_thresholds(measure(model, split.train, context.cache))


def _record(background: list[Clip], review: Review, path: Path) -> None:
    table = clip_table(background, "train")[["video", "view", "start", "end"]]
    labels, scores = zip(*(review.suspects.get(c, ("", np.nan)) for c in background), strict=True)
    write_table(table.assign(looks_like=labels, score=scores), path)
    if review.suspects:
        say(
            f"{len(review.suspects):,} of the background's {len(background):,} windows look like "
            f"events that nobody labelled, and were not learned. See `looks_like` in {path}."
        )
