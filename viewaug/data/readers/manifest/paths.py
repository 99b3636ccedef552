"""Finding the files that a manifest names, even if it was written on Windows or macOS."""

import os
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from viewaug.data.names import tidy
from viewaug.data.readers.listing import children
from viewaug.errors import UserError

_WORTH_LISTING = 50
"""Once this many files of a folder are named, one listing is quicker than a look for each."""


class Locator:
    """Resolves the paths of one manifest."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._uses = Counter[str]()
        self._located: dict[str, Path] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self.moved: dict[Path, PureWindowsPath] = {}
        """Files named with a drive letter, and found under the manifest's folder instead."""

    def locate(self, text: str) -> Path:
        """Raises ValueError, with the end of a sentence about the cell."""
        if text not in self._located:
            # Explorer's "Copy as path" adds quotes.
            self._located[text] = self._search(text.removeprefix('"').removesuffix('"'))
            self._look_ahead(text[: text.rfind("/") + 1])
        return self._located[text]

    def _look_ahead(self, prefix: str) -> None:
        """Locate all the files of a folder that is named often. Links may lead nowhere."""
        self._uses[prefix] += 1
        if self._uses[prefix] == _WORTH_LISTING:
            folder = self._folder / os.path.expanduser(prefix)  # noqa: PTH111
            with suppress(UserError):
                found = children(folder.resolve() if ".." in folder.parts else folder)
                self._located |= {prefix + e.name: path for e, path in found if not e.is_symlink()}

    def _search(self, text: str) -> Path:
        exact = self._folder / os.path.expanduser(text)  # noqa: PTH111
        if _exists(exact):
            return _normalised(exact)
        windows = PureWindowsPath(text)
        if not windows.drive:
            if found := self._loosely(self._folder / text.replace("\\", "/")):
                return found
            raise ValueError(f"does not exist: there is no {exact}")
        for first in range(1, len(windows.parts)):
            if found := self._loosely(self._folder.joinpath(*windows.parts[first:])):
                if self.moved.setdefault(found, windows) == windows:
                    return found
                raise ValueError(f"and {self.moved[found]} would both be {found}")
        raise ValueError(f"is on another machine. Write it relative to {self._folder}")

    def _loosely(self, path: Path) -> Path | None:
        """The one existing path that differs at most in letter case, accents' form and spaces."""
        if _exists(path):
            return _normalised(path)
        parent = self._loosely(path.parent) if path.parent != path else None
        if parent is None:
            return None
        if parent not in self._listings:
            self._listings[parent] = defaultdict(list)
            for child in parent.glob("*"):
                self._listings[parent][tidy(child.name).casefold()].append(child.name)
        names = self._listings[parent].get(tidy(path.name).casefold(), [])
        if len(names) == 1 and _exists(parent / names[0]):
            return parent / names[0]
        return parent / path.name if _exists(parent / path.name) else None


def _exists(path: Path) -> bool:
    """Unlike Path.exists, never raises. A last part with `*` selects frames in a folder."""
    return os.path.exists(path) or ("*" in path.name and os.path.isdir(path.parent))  # noqa: PTH110, PTH112


def _normalised(path: Path) -> Path:
    """One name for one file, so that its segments are known to share it."""
    return path.parent.resolve() / path.name if ".." in path.parts else path
