"""Naming and ordering files, and writing them so that nobody ever sees half of one."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden draft path, with the same suffix, that becomes `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def natural_key(name: str) -> tuple[str, str]:
    """A sort key that puts 2 before 10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name), name


def digest(*parts: object) -> str:
    """A short, stable name for settings: JSON values, dataclasses and paths."""
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:24]
