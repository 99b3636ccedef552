"""What is known of a dataset's files, kept between commands."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from viewaug.errors import UserError
from viewaug.files import atomic

VERSION = 2


@contextmanager
def remembered(path: Path) -> Iterator[dict[str, Any]]:
    """JSON values by name. Changes are saved however the block ends, so that work resumes."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Parallel jobs of a sweep wait here for the first, and then find its results.
        with FileLock(path.with_suffix(".lock")):
            before = recalled(path)
            known = dict(before)
            try:
                yield known
            finally:
                if known != before:
                    with atomic(path) as draft:
                        draft.write_text(json.dumps({"version": VERSION, "known": known}))
    except OSError as error:
        raise UserError(
            f"Cannot write to {path.parent}: {error.strerror}. Set cache_dir to another folder."
        ) from error


def recalled(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        saved = json.loads(path.read_bytes())
        if saved["version"] == VERSION:
            return saved["known"]
    return {}
