"""A run that `viewaug adapt` made from another: a model, with no scores and no checkpoint."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from viewaug.errors import UserError
from viewaug.files import copy
from viewaug.runs.claim import LOCK, claimed
from viewaug.runs.folder import (
    CONFIG,
    DECODING,
    MODEL,
    RECORD,
    SPLIT,
    RunRecord,
    read_record,
    write_json,
    write_record,
)

FORMAT = 1
ADAPTATION = "adaptation.json"
_COPIED = (CONFIG, SPLIT)
"""They say how the model learned from labels, and so which clips `evaluate` must leave out."""


def is_adapted(run: Path) -> bool:
    return (run / ADAPTATION).exists()


def read_adaptations(run: Path) -> list[dict[str, Any]]:
    """Each adaptation that the run's model has been through, oldest first."""
    if not is_adapted(run):
        return []
    try:
        stored = json.loads((run / ADAPTATION).read_bytes())["adaptations"]
        return [step | {"videos": list(step["videos"])} for step in stored]
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"{run / ADAPTATION} is damaged. Copy it again.") from error


def require_copyable(parent: Path) -> None:
    read_adaptations(parent)
    if missing := [name for name in _COPIED if not (parent / name).is_file()]:
        raise UserError(f"{parent} has no {missing[0]}. Copy the run's whole folder.")


def require_derivable(parent: Path, output: Path) -> None:
    """Whatever would stop `adapted_run` from making `output`, found before the work."""
    read_record(parent)
    if output.resolve().is_relative_to(parent.resolve()):
        raise UserError(
            f"{output} is the run that adapt starts from, or lies in it, and that run is never "
            "changed. Give another folder as --output."
        )
    if os.path.lexists(output) and (not output.is_dir() or any(output.iterdir())):
        raise UserError(f"{output} exists. Give a new or an empty folder as --output.")
    nearest = next(path for path in (output, *output.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise UserError(f"{nearest} is no folder that you can write to. Give another --output.")


@contextmanager
def adapted_run(parent: Path, output: Path, adaptation: dict[str, Any]) -> Iterator[None]:
    """Write the whole run, or nothing. The caller adds the model."""
    record, existed = read_record(parent), output.exists()
    origin = {"parent": str(parent.resolve()), "parent_id": record.id}
    history = [*read_adaptations(parent), origin | adaptation]
    names = (MODEL, *_COPIED, DECODING, ADAPTATION, RECORD)
    with claimed(output, names):
        try:
            write_record(output, RunRecord(record.overrides))
            write_json(output / ADAPTATION, {"format": FORMAT, "adaptations": history})
            for name in (*_COPIED, DECODING):
                if (parent / name).exists():  # Runs of 0.3 and before have no decoding.
                    copy(parent / name, output / name)
            yield
        except BaseException:
            for path in output.iterdir():
                if path.name in names or path.name == LOCK:
                    path.unlink()
            if not existed:
                output.rmdir()
            raise
