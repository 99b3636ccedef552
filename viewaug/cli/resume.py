"""Starting a run in its folder: afresh, or from where an earlier one stopped."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from viewaug.errors import UserError
from viewaug.files import atomic
from viewaug.runs.config import flat, read_config, write_config
from viewaug.runs.folder import CHECKPOINT, MODEL, RECORD, RunRecord, claim, read_record

# These say where and for how long a run trains, not what it learns.
MAY_CHANGE = ("trainer.", "logger.", "resume", "cache_dir", "workers", "data.root", "model.fast")


def resumed_run(value: str) -> Path:
    """The run that `resume=` names, by its folder or by its checkpoint."""
    path = Path(value).expanduser().absolute()
    return path.parent if path.is_file() else path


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

    record = RunRecord(overrides)
    if source:
        record = replace(record, id=read_record(source).id)
        _require_same_settings(source, config)
    if source is None or not source.samefile(run):
        claim(run, record)
        if source and (source / CHECKPOINT).exists():
            with atomic(run / CHECKPOINT) as draft:
                shutil.copyfile(source / CHECKPOINT, draft)
    write_config(run, config)
    try:
        yield record
    except BaseException:
        if not (run / CHECKPOINT).exists() and not (run / MODEL).exists():
            (
                run / RECORD
            ).unlink()  # Nothing was learned, so the corrected command may use the folder.
        raise


def _require_same_settings(source: Path, config: dict[str, Any]) -> None:
    if not (source / CHECKPOINT).exists() and not (source / MODEL).exists():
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
