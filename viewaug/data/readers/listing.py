"""Finding a dataset's files by name, wherever its archives were unpacked."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from viewaug.errors import UserError


def require_folder(root: Path) -> None:
    if not root.is_dir():
        raise UserError(f"There is no folder {root}. Set data.root to the dataset's folder.")


def find(root: Path, pattern: re.Pattern[str]) -> Iterator[tuple[Path, re.Match[str]]]:
    """Files and folders at any depth whose whole name matches, in name order.

    A folder that matches is not entered, so folders of frames cost nothing to pass.
    """
    require_folder(root)
    pending, visited = [root], set()
    while pending:
        folder = pending.pop()
        if (real := folder.resolve()) in visited:  # Links may form a loop.
            continue
        visited.add(real)
        subfolders = []
        for entry in entries(folder):
            if match := pattern.fullmatch(entry.name):
                yield folder / entry.name, match
            elif entry.is_dir():
                subfolders.append(folder / entry.name)
        pending += reversed(subfolders)


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's content in name order, without what operating systems leave behind."""
    try:
        with os.scandir(folder) as scan:
            found = [e for e in scan if not e.name.startswith(".") and e.name not in _CLUTTER]
    except OSError as error:
        raise UserError(
            f"Cannot list {folder}: {error.strerror}. Check its permissions."
        ) from error
    return sorted(found, key=lambda entry: entry.name)


def number(digits: str) -> str:
    """The name of a numbered camera or subject: "02" is "2"."""
    return str(int(digits))


def nothing_found(root: Path, dataset: str, example: str) -> UserError:
    return UserError(
        f"Found no {dataset} clips in {root}: nothing there is named like {example}. "
        "Set data.root to the folder where the dataset was unpacked."
    )


_CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found", "Thumbs.db", "desktop.ini"}
