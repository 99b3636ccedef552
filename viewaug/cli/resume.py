"""Starting a run in its folder: afresh, or from where an earlier one stopped."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewaug.cli.inherit import resumed_run
from viewaug.data.split import Split, clip_table, identities, read_table
from viewaug.errors import UserError
from viewaug.files import atomic
from viewaug.runs.adapted import is_adapted
from viewaug.runs.config import flat, read_config, write_config
from viewaug.runs.folder import CHECKPOINT, MODEL, RECORD, SPLIT, RunRecord, claim, read_record
from viewaug.terminal import say

# These say where and for how long a run trains, not what it learns.
MAY_CHANGE = ("trainer.", "logger.", "resume", "cache_dir", "workers", "data.root", "model.fast")


@contextmanager
def started_run(run: Path, config: dict[str, Any], overrides: list[str]) -> Iterator[RunRecord]:
    """Claim `run`, and give it its config and any checkpoint to continue from.

    `resume=true` continues whatever `run` holds. `resume=PATH` continues a copy of that run.
    """
    resume = config["resume"]
    if isinstance(resume, bool | None):
        source = run if resume and (run / RECORD).exists() else None
    else:
        source = resumed_run(str(resume))

    if source and is_adapted(source):
        raise UserError(
            f"{source} was made by adapt, and has no training to continue. "
            f"Resume the run that it came from, or train a new one with model.weights={source}"
        )
    record = RunRecord(overrides)
    if source:
        record = replace(record, id=read_record(source).id)
        _require_same_settings(source, config)
    if source is None or not source.samefile(run):
        claim(run, record)
        if source and (source / CHECKPOINT).exists():
            for name in (name for name in (SPLIT, CHECKPOINT) if (source / name).exists()):
                with atomic(run / name) as draft:
                    shutil.copyfile(source / name, draft)
    write_config(run, config)
    try:
        yield record
    except BaseException as error:
        if not _has_learned(run):  # So that the corrected command may use the folder.
            (run / RECORD).unlink()
        elif not isinstance(error, Exception):
            say(f"Stopped. Continue with: viewaug train resume={run}")
        raise


def require_same_split(split: Split, run: Path) -> None:
    """A checkpoint goes on with the clips that it began with, or its test would be no test."""
    if not (run / CHECKPOINT).exists() or not (run / SPLIT).exists():
        return
    stored = read_table(run / SPLIT)
    for part in ("train", "val"):
        then = Counter(identities(stored[stored["split"] == part]))
        now = Counter(identities(clip_table(split.parts[part])))
        if then != now:
            raise UserError(
                f"The data has changed since this run began: its '{part}' clips have lost "
                f"{(then - now).total():,} and gained {(now - then).total():,}. "
                "Restore the data, or start a new run."
            )


def _has_learned(run: Path) -> bool:
    return (run / CHECKPOINT).exists() or (run / MODEL).exists()


def _require_same_settings(source: Path, config: dict[str, Any]) -> None:
    if not _has_learned(source):
        return
    then, now = flat(read_config(source)), flat(config)
    changes = [
        f"\n  {key} was {then[key]!r} and is now {now[key]!r}"
        for key in then
        if key in now and then[key] != now[key] and not key.startswith(MAY_CHANGE)
    ]
    if changes:
        raise UserError(
            f"{source} cannot be resumed with other settings:{''.join(changes)}\n"
            "Restore them, or start a new run from its weights with model.weights."
        )
