"""Training every stream on all the clips, and again on folds of them to weigh it."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from viewaug.data.clip import Clip, partition
from viewaug.data.protocol.settings import Protocol
from viewaug.data.split import Split
from viewaug.errors import UserError
from viewaug.evaluation.metrics import prediction_table, score
from viewaug.events.background import BACKGROUND
from viewaug.methods.contract import Method, Scoring
from viewaug.methods.fusion.settings import MOTION, FusionSettings
from viewaug.methods.fusion.weights import Weighing, fit_weights, fuse
from viewaug.methods.held_out import held_out_folds, held_out_scores
from viewaug.methods.registry import find_method
from viewaug.terminal import say
from viewaug.training.context import FitContext
from viewaug.training.side_contexts import aside, remaining


def fit_streams(
    settings: FusionSettings, split: Split, context: FitContext
) -> tuple[dict[str, Method], Weighing, dict[str, Any]]:
    """The streams, how they are weighed, and each one's held-out scores."""
    began, streams = time.monotonic(), settings.streams
    whole = _with_spare_clips(split, settings.protocol)
    folds = held_out_folds(whole, settings.fusion.folds)

    def fit(name: str, clips: Split, fold: int = 0) -> Method:
        say(
            f"Training the {name} stream"
            + (f" without fold {fold} of {len(folds)}." if fold else ".")
        )
        part = f"{name}-fold{fold}" if fold else name
        own = context if part == MOTION else aside(context, part)
        return find_method(name).fit(streams[name], clips, remaining(own, began))

    def fit_each(dropped: set[Clip]) -> dict[str, Method]:
        return {n: fit(n, (split if n == MOTION else whole).without(dropped)) for n in streams}

    # Other processes take part in the first training alone, so it waits only for a review.
    models = {} if context.review and BACKGROUND in split.classes else fit_each(set())
    scoring = Scoring(context.cache, settings.batch_size, settings.workers)
    scores = {n: held_out_scores(partial(fit, n), folds, split.classes, scoring) for n in streams}
    if diverged := [name for name, own in scores.items() if not np.isfinite(own).all()]:
        raise UserError(f"The {diverged[0]} stream's training diverged. Lower its learning rate.")

    held = [clip for fold in folds for clip in fold.held]
    labels = np.array([split.classes.index(clip.label) for clip in held])
    counts = np.bincount([split.classes.index(clip.label) for clip in whole.train])
    weighing = fit_weights(scores, labels, counts, settings.fusion.least_share)
    dropped = context.review(held, fuse(scores, *weighing)) if context.review else set()
    models = models or fit_each(dropped)
    if not held:
        say("No training clips can be held out, so the streams count alike.")
        return models, weighing, {}
    tables = {name: prediction_table(held, split.classes, own) for name, own in scores.items()}
    return models, weighing, {name: score(table) for name, table in tables.items()}


def _with_spare_clips(split: Split, protocol: Protocol) -> Split:
    """Validation clips that nobody asked for choose the X3D's epoch, and train the rest."""
    if protocol.val_share is not None or protocol.val_subjects is not None:
        return split
    spare, val = partition(split.val, lambda clip: clip.view in split.seen_views)
    return replace(split, train=split.train + spare, val=val)
