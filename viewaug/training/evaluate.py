"""Scoring a finished run on clips that it did not learn from."""

from collections.abc import Sequence
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from viewaug.data.clip import Clip
from viewaug.data.feed import Feed
from viewaug.data.names import listed
from viewaug.data.split import Split, clip_table, read_table, write_split
from viewaug.errors import UserError
from viewaug.evaluation.metrics import prediction_table
from viewaug.inference.recognizer import NetworkRecognizer, Recognizer, StreamsRecognizer
from viewaug.runs.folder import SPLIT
from viewaug.terminal import say
from viewaug.training.outcome import record_predictions


def evaluate(
    recognizer: Recognizer,
    run: Path,
    clips: list[Clip],
    same_cameras: bool,
    output: Path,
    cache_dir: Path,
    batch_size: int,
    workers: int | None,
) -> None:
    """Write metrics.json, predictions.csv and split.csv into `output`.

    `same_cameras` says whether a camera with the name of one that trained the run is that camera.
    """
    own = read_table(run / SPLIT)
    test = _known_classes(_held_out(clips, own), recognizer.classes)
    kept = set(test)
    write_split(Split([], [], test, [clip for clip in clips if clip not in kept]), output / SPLIT)
    scores = _score(recognizer, test, cache_dir, batch_size, workers)
    seen = set(own["view"][own["split"] == "train"]) if same_cameras else set()
    record_predictions(output, prediction_table(test, recognizer.classes, scores), seen)


def _held_out(clips: list[Clip], own: pd.DataFrame) -> list[Clip]:
    """The clips but for those that the run's own split kept out of its test."""
    spent = set(_identities(own[own["split"] != "test"]))
    identities = _identities(clip_table(clips))
    kept = [clip for clip, identity in zip(clips, identities, strict=True) if identity not in spent]
    if len(kept) < len(clips):
        say(f"Leaving out {len(clips) - len(kept):,} clips that the run trained on or set aside.")
    if not kept:
        raise UserError("Every clip has the name of one that the run trained on or set aside.")
    return kept


def _identities(table: pd.DataFrame) -> list[tuple[object, ...]]:
    """A clip is known by the end of its path, so that it stays itself when its dataset moves."""
    names = [PurePath(video).parts[-2 if "*" in video else -1 :] for video in table["video"]]
    times = (pd.to_numeric(table[key]).fillna(-1).round(3) for key in ("start", "end"))
    return list(zip(names, table["label"], table["view"], table["subject"], *times, strict=True))


def _known_classes(clips: list[Clip], classes: Sequence[str]) -> list[Clip]:
    unknown = {clip.label for clip in clips} - set(classes)
    kept = [clip for clip in clips if clip.label not in unknown]
    if not kept:
        raise UserError(
            f"Classes are matched by name, and none of these is the run's: {listed(unknown)}. "
            f"The run knows: {listed(classes)}."
        )
    if unknown:
        say(f"Leaving out {len(clips) - len(kept):,} clips of unknown classes: {listed(unknown)}.")
    return kept


def _score(
    recognizer: Recognizer, clips: list[Clip], cache_dir: Path, batch_size: int, workers: int | None
) -> np.ndarray:
    if isinstance(recognizer, NetworkRecognizer):
        windows = Feed(cache_dir, recognizer.trained.frames, recognizer.format).scoring(clips)
        return recognizer.trained.score_clips(windows, batch_size, workers)
    from viewaug.training.rgbd.pipeline import score_clips

    assert isinstance(recognizer, StreamsRecognizer)
    return score_clips(recognizer.model, clips, cache_dir)
