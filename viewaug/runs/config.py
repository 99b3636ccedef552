"""A run's settings, as plain data. Nothing in them is ever interpolated."""

from pathlib import Path
from typing import Any

import yaml

from viewaug.errors import UserError
from viewaug.files import atomic
from viewaug.runs.folder import CONFIG, FORMAT, read_record
from viewaug.runs.migration import from_format_1, with_later_keys


def write_config(run: Path, config: dict[str, Any]) -> None:
    with atomic(run / CONFIG) as draft:
        draft.write_bytes(_encoded(config))


def holds_config(run: Path, config: dict[str, Any]) -> bool:
    return (run / CONFIG).is_file() and (run / CONFIG).read_bytes() == _encoded(config)


def read_config(run: Path) -> dict[str, Any]:
    """In the present format, whichever it was stored in."""
    record, path = read_record(run), run / CONFIG
    try:
        config = dict(yaml.safe_load(path.read_bytes()))
        if config.pop("format", 1) != FORMAT:
            config = from_format_1(config, record)
        return with_later_keys(config)
    except (OSError, yaml.YAMLError, TypeError, ValueError, KeyError) as error:
        raise UserError(f"{path} is missing or damaged. Copy the run's whole folder.") from error


def _encoded(config: dict[str, Any]) -> bytes:
    """It states its own format, since a resume rewrites it apart from run.json."""
    return yaml.safe_dump({"format": FORMAT} | config, sort_keys=False, allow_unicode=True).encode()
