"""The run folder: what it holds, its format's version, and loading it without running its code."""

import json
import pickle
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from viewaug.errors import UserError
from viewaug.files import atomic

FORMAT = 1

RECORD = "run.json"
CONFIG = "config.yaml"
MODEL = "model.pt"
CHECKPOINT = "last.ckpt"
METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
SPLIT = "split.csv"


@dataclass(frozen=True)
class RunRecord:
    """What a run is. Its presence marks a folder as taken."""

    overrides: list[str]
    """The command line, which `resume` and `evaluate` start from."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:12])
    """Also the W&B id."""
    format: int = FORMAT


def require_free(run: Path) -> None:
    if (run / RECORD).exists():
        raise _taken(run)


def require_absent(path: Path) -> None:
    """For a file that a command makes from a run."""
    if path.exists():
        raise UserError(f"{path} exists. Remove it, or choose another name.")


def claim(run: Path, record: RunRecord) -> None:
    """Mark the folder as a run's. Of two jobs that try at once, one is refused."""
    run.mkdir(parents=True, exist_ok=True)
    try:
        with (run / RECORD).open("x", encoding="utf-8") as file:
            json.dump(asdict(record), file, indent=2)
    except FileExistsError:
        raise _taken(run) from None


def _taken(run: Path) -> UserError:
    return UserError(
        f"{run} already holds a run, and runs are never overwritten. "
        "Choose another folder, or continue its training with resume=true."
    )


def read_record(run: Path) -> RunRecord:
    path = run / RECORD
    if not path.is_file():
        raise UserError(
            f"{run} is not a run: it has no {RECORD}. Name the folder that train printed."
        )
    try:
        stored = json.loads(path.read_bytes())
        version = stored["format"]
        record = RunRecord(**stored) if version == FORMAT else None
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"{path} is damaged, or was not written by viewaug.") from error
    if record is None:
        raise UserError(
            f"{run} has format {version}, and this is format {FORMAT}. Upgrade viewaug."
        )
    return record


def write_json(path: Path, content: object) -> None:
    with atomic(path) as draft:
        draft.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8")


def save_model(run: Path, method: str, payload: dict[str, Any]) -> None:
    """Store a trained model, given as tensors and plain values."""
    save_tensors(run / MODEL, {"format": FORMAT, "method": method, "payload": payload})


def load_model(run: Path) -> tuple[str, dict[str, Any]]:
    """The method's name, and what it stored. Tensors are mapped from the file, not read."""
    read_record(run)
    path = run / MODEL
    if not path.is_file():
        raise UserError(f"{run} has no {MODEL}. If its training stopped, finish it: resume={run}")
    match load_tensors(path, mmap=True):
        case {"format": int(version), "method": str(method), "payload": dict(payload)}:
            if version == FORMAT:
                return method, payload
    raise UserError(f"{path} is not a viewaug model of format {FORMAT}.")


@contextmanager
def stored_model(run: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """`load_model`, for rebuilding a model: content that does not fit is blamed on the file."""
    stored = load_model(run)
    try:
        yield stored
    except (KeyError, TypeError, RuntimeError) as error:
        raise UserError(f"{run / MODEL} is damaged: {error!r:.200}. Copy it again.") from error


def save_tensors(path: Path, content: object) -> None:
    import torch

    with atomic(path) as draft, draft.open("wb") as file:
        torch.save(content, file)


def load_tensors(path: Path, mmap: bool = False) -> Any:
    import torch

    try:
        return torch.load(path, map_location="cpu", weights_only=True, mmap=mmap)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise UserError(
            f"{path} cannot be loaded: it is cut short, or holds more than tensors and plain "
            "values, which viewaug never writes. Copy it again from its source."
        ) from error
