"""Finding a dataset's files by name, wherever its archives were unpacked."""

import os
import re
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from viewaug.errors import UserError
from viewaug.terminal import report_left_out
from viewaug.video.sources import VIDEO_SUFFIXES, is_clutter

Key = TypeVar("Key", bound=Hashable)


def require_folder(root: Path) -> None:
    if not root.is_dir():
        raise UserError(f"There is no folder {root}. Set data.root to the dataset's folder.")


def find(root: Path, pattern: re.Pattern[str]) -> Iterator[tuple[Path, re.Match[str]]]:
    """Files and folders at any depth whose whole name matches. Other videos are reported.

    A folder that matches is not entered, so folders of frames cost nothing to pass.
    """
    require_folder(root)
    pending, visited, strays = [root], set(), []
    while pending:
        folder = pending.pop()
        if (real := folder.resolve()) in visited:  # Links may form a loop.
            continue
        visited.add(real)
        subfolders = []
        for entry, path in children(folder):
            if match := pattern.fullmatch(entry.name):
                yield path, match
            elif entry.is_dir():
                subfolders.append(path)
            elif entry.name.lower().endswith(VIDEO_SUFFIXES):
                strays.append(entry.path)
        pending += reversed(subfolders)
    report_left_out(strays, "videos that are not named as the dataset's are")


def entries(folder: Path) -> list[os.DirEntry[str]]:
    """A folder's content in name order, without what operating systems leave behind."""
    try:
        with os.scandir(folder) as scan:
            found = [e for e in scan if not is_clutter(e.name)]
    except OSError as error:
        raise UserError(f"Cannot list {folder}: {error.strerror}. Check its access.") from error
    return sorted(found, key=attrgetter("name"))


def children(folder: Path) -> Iterator[tuple[os.DirEntry[str], Path]]:
    """`entries` with their paths, which `iterdir` makes in a third of the time that `/` takes."""
    found = entries(folder)
    paths = {path.name: path for path in folder.iterdir()}
    return ((entry, path) for entry in found if (path := paths.get(entry.name)))


def one_each(found: Iterable[tuple[Key, Path]]) -> dict[Key, Path]:
    """The path of each clip. A second copy would count twice, or be the wrong one."""
    paths: dict[Key, Path] = {}
    for key, path in found:
        if paths.setdefault(key, path) is not path:
            raise UserError(
                f"{paths[key]} and {path} are the same clip. "
                "Set data.root to a folder that holds one copy of the dataset."
            )
    return paths


def paired(rgb: dict[Key, Path], depth: dict[Key, Path]) -> Iterator[tuple[Key, Path, Path | None]]:
    """Each clip's key, video and depth. Where there is only depth, it is also the video."""
    for key, video in (depth | rgb).items():
        yield key, video, depth.get(key)


@cache
def number(digits: str) -> str:
    """The name of a numbered camera or subject: "02" is "2"."""
    return str(int(digits))


def nothing_found(root: Path, dataset: str, example: str) -> UserError:
    return UserError(
        f"Found no {dataset} clips in {root}: nothing there is named like {example}. "
        "Set data.root to the folder where the dataset was unpacked."
    )
