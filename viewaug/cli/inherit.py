"""Starting a command from the command line of an earlier run, which may be a stranger's."""

import re
from pathlib import Path

from viewaug.cli.launch import is_override
from viewaug.runs.config import key_of
from viewaug.runs.folder import read_record
from viewaug.terminal import say

# A `_target_` names code to run, and an interpolation can read the environment.
ACTIVE = re.compile(r"_target_|\$\{")
# Where a run wrote and logged is its owner's business.
_LOCAL = {"hydra", "resume", "cache_dir", "logger"}


def resumed_run(value: str) -> Path:
    """The run that `resume=` names, by its folder or by its checkpoint."""
    path = Path(value).expanduser().absolute()
    return path.parent if path.is_file() else path


def group_of(override: str) -> str:
    """`+trainer.devices=2` -> `trainer`."""
    return re.split(r"[./@]", key_of(override))[0]


def inherited(run: Path, arguments: list[str]) -> list[str]:
    """The run's overrides, less those that `arguments` replace. A new `data=` replaces `data.*`."""
    typed = {key_of(argument) for argument in arguments if is_override(argument)}
    kept = []
    for override in map(str, read_record(run).overrides):
        if group_of(override) in _LOCAL or typed & {key_of(override), group_of(override)}:
            continue
        if ACTIVE.search(override) or "hydra" in key_of(override) or not is_override(override):
            say(f"Ignoring this setting of the run, which could run code: {override}")
        else:
            kept.append(override)
    return kept
