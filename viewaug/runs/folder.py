"""The run folder: what it holds, and its format's version."""

import json
import uuid
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from viewaug.errors import UserError
from viewaug.files import atomic

FORMAT = 2
"""Of the folder as a whole. `runs/migration.py` says how format 1 differs."""

RECORD = "run.json"
CONFIG = "config.yaml"
MODEL = "model.pt"
CHECKPOINT = "last.ckpt"
METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
SPLIT = "split.csv"
FAULTS = "faults.csv"
DECODING = "decoding.json"
EVENTS = "events.csv"
BACKGROUND_WINDOWS = "background.csv"


@dataclass(frozen=True)
class RunRecord:
    """What a run is. Its presence marks a folder as taken."""

    overrides: list[str]
    """The command line, by which a report names the run."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    """Also the W&B id."""
    format: int = FORMAT


def is_finished(run: Path) -> bool:
    return (run / METRICS).is_file()


def checkpoints(run: Path) -> list[Path]:
    """A method that trains several networks has one for each."""
    return sorted(run.glob(f"*{CHECKPOINT}"))


def has_learned(run: Path) -> bool:
    return bool(checkpoints(run)) or (run / MODEL).exists()


def write_record(run: Path, record: RunRecord) -> None:
    write_json(run / RECORD, asdict(replace(record, format=FORMAT)))


def read_record(run: Path) -> RunRecord:
    path = run / RECORD
    if not path.is_file():
        raise UserError(
            f"{run} is not a run: it has no {RECORD}. Name the folder that train printed."
        )
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored["format"]) in range(1, FORMAT + 1):
            return RunRecord(**stored | {"overrides": list(map(str, stored["overrides"]))})
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"{path} is damaged, or was not written by viewaug.") from error
    raise UserError(f"{run} has format {version}, and this is format {FORMAT}. Upgrade viewaug.")


def write_json(path: Path, content: object) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")
