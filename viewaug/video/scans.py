"""The packet tables of large files, kept on disk, so that a file is read through only once."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import av
import numpy as np

from viewaug.files import atomic, default_cache, digest
from viewaug.video.identity import identity
from viewaug.video.packets import PacketTable

VERSION = 3
_WORTH_KEEPING = 5000
"""Packets, or a few minutes of video."""
_UNREADABLE = OSError, EOFError, ValueError, KeyError, BadZipFile

_caches: list[Path] = []


@contextmanager
def scans_kept_in(cache: Path) -> Iterator[None]:
    """Instead of the default cache. It holds for all threads, since any may open a video."""
    _caches.append(cache)
    try:
        yield
    finally:
        _caches.remove(cache)


def scanned_once(path: Path, scan: Callable[[], PacketTable]) -> PacketTable:
    """A table that is missing or damaged is made again. One that cannot be stored is still used."""
    name = digest(VERSION, av.__version__, identity(path))
    stored = (_caches[-1] if _caches else default_cache()) / "packets" / f"{name}.npz"
    with suppress(*_UNREADABLE), stored.open("rb") as file:
        return PacketTable(**{key: a for key, a in np.load(file).items() if key != "video"})
    table = scan()
    if len(table.times) >= _WORTH_KEEPING:
        with suppress(OSError), atomic(stored) as draft:
            np.savez(draft, video=os.path.abspath(path), **vars(table))  # noqa: PTH100
    return table


def scanned_video(stored: Path) -> str | None:
    """The video of a stored table, if it says."""
    with suppress(*_UNREADABLE), stored.open("rb") as file:
        return str(np.load(file)["video"])
    return None
