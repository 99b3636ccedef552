"""Continuing a run from its stored config."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from viewaug import slurm
from viewaug.config.keys import flat, key_of
from viewaug.config.request import Request
from viewaug.config.settings import Settings
from viewaug.errors import UserError
from viewaug.jobs.settings import config_of, resolve, stored_with
from viewaug.runs.adapted import is_adapted
from viewaug.runs.config import read_config
from viewaug.runs.folder import RECORD, RunRecord, read_record
from viewaug.schema import parse

MAY_CHANGE = ("trainer.", "logger.", "resume", "cache_dir", "workers", "data.root", "model.fast")
"""These say where and for how long a run trains, not what it learns."""
_KINDS = ("method", "model.library", "data.name")
"""With another of these, the run's other keys would mean nothing."""


def continued_run(request: Request, output: Path | None) -> Path | None:
    """`resume=true` continues whatever `output` holds. `resume=PATH` continues a copy of a run.

    A job that Slurm has requeued continues the run that it began.
    """
    resume = parse(Settings, {"resume": request.values["resume"]}).resume
    if slurm.was_requeued() and output and (output / RECORD).exists():
        began = read_record(output).overrides
        resume = True if resume or began == recorded_overrides(request) else resume
    if isinstance(resume, Path):
        return resume.parent if resume.is_file() else resume
    return output if resume and output and (output / RECORD).exists() else None


def continued_settings(source: Path, request: Request) -> tuple[Settings, RunRecord]:
    """The run goes on as it began, whatever the defaults are now, but for what the user types."""
    record = read_record(source)
    if is_adapted(source):
        raise UserError(
            f"{source} was made by adapt, and has no training to continue. "
            f"Resume the run that it came from, or train a new one with model.weights={source}"
        )
    typed = recorded_overrides(request)
    # A file that the run was begun with may say something else by now.
    new = [o for o in typed if not (request.is_choice(o) and o in record.overrides)]
    changes, stored = request.set_by(new), read_config(source)
    _require_same(source, flat(stored), {k: v for k, v in flat(changes).items() if k in _KINDS})
    config = stored_with(source, changes, request)
    settings = resolve(config)
    then = resolve(stored | {"trainer": config["trainer"], "data": _same_reader(stored, config)})
    _require_same(source, flat(config_of(then)), flat(config_of(settings)))
    kept = [o for o in record.overrides if key_of(o) not in map(key_of, new)]
    return settings, replace(record, overrides=[*kept, *new])


def is_unchanged(run: Path, config: dict[str, Any]) -> bool:
    """Whether a run has these settings. One of an earlier release lacks the later keys."""
    stored = read_config(run)
    return config_of(resolve(stored | {"data": _same_reader(stored, config)})) == config


def recorded_overrides(request: Request) -> list[str]:
    """What a run's record keeps of the command line."""
    return [override for override in request.overrides if key_of(override) != "resume"]


def _same_reader(stored: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    """Only the reader that the user trusts is imported."""
    return stored["data"] | {"_target_": config["data"]["_target_"]}


def _require_same(source: Path, then: dict[str, Any], now: dict[str, Any]) -> None:
    changes = [
        f"\n  {key} was {then.get(key)!r} and is now {value!r}"
        for key, value in now.items()
        if then.get(key) != value and not key.startswith(MAY_CHANGE)
    ]
    if changes:
        raise UserError(
            f"{source} cannot be resumed with other settings:{''.join(changes)}\n"
            "Restore them, or start a new run from its weights with model.weights."
        )
