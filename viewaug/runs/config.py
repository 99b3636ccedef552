"""A run's resolved config, as plain data. Nothing in it is ever interpolated or instantiated."""

from pathlib import Path
from typing import Any

import yaml

from viewaug.errors import UserError
from viewaug.files import atomic
from viewaug.runs.folder import CONFIG


def write_config(run: Path, config: dict[str, Any]) -> None:
    with atomic(run / CONFIG) as draft:
        draft.write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), "utf-8")


def read_config(run: Path) -> dict[str, Any]:
    path = run / CONFIG
    try:
        return dict(yaml.safe_load(path.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError) as error:
        raise UserError(f"{path} is missing or damaged. Copy the run's whole folder.") from error


def flat(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"a": {"b": 1}}` -> `{"a.b": 1}`."""
    keys: dict[str, Any] = {}
    for key, value in config.items():
        name = f"{prefix}{key}"
        keys |= flat(value, f"{name}.") if isinstance(value, dict) else {name: value}
    return keys


def key_of(override: str) -> str:
    """`+trainer.devices=2` -> `trainer.devices`."""
    return override.partition("=")[0].lstrip("+~")
