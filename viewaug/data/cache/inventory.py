"""Every entry in a cache folder, and the video from which it was made."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from viewaug.data.cache.entry import open_entry
from viewaug.terminal import progress
from viewaug.video.scans import scanned_video

_NAME = r"[0-9a-f]{24}"
_OF_A_CLIP = re.compile(rf"[^/]+/[0-9a-f]{{2}}/{_NAME}\.bin")
_OF_NO_CLIP = re.compile(rf"[^/]+/{_NAME}\.bin")
_PACKETS = re.compile(rf"packets/{_NAME}\.npz")
"""The folder may hold other things too, so only files that are named as ours count."""


class Stored(NamedTuple):
    path: Path
    kind: str
    size: int
    """Bytes."""
    video: str | None
    """None if it does not say: it is damaged, or an earlier version wrote it."""


def clip_entries(folder: Path) -> list[Stored]:
    paths = [*_named(folder, "*/??/*.bin", _OF_A_CLIP), *_named(folder, "packets/*", _PACKETS)]
    entries = []
    for path in progress(paths, "Reading the cache", size=f"{len(paths):,} entries"):
        if path.suffix == ".npz":
            video = scanned_video(path)
        else:
            video = entry.facts.get("video") if (entry := open_entry(path)) else None
        with suppress(FileNotFoundError):  # A running job removes damaged ones.
            entries.append(_stored(folder, path, video))
    return entries


def shared_entries(folder: Path) -> list[Stored]:
    """Those of `Cache.once`, which come from no footage."""
    return [_stored(folder, path, None) for path in _named(folder, "*/*.bin", _OF_NO_CLIP)]


def remove_abandoned_drafts(folder: Path) -> None:
    """A killed job leaves half an entry, which does not say whose pictures it holds."""
    for draft in folder.glob("*/??/.draft-*.bin"):
        with suppress(Timeout), FileLock(draft.with_name(".lock"), timeout=0):
            draft.unlink(missing_ok=True)


def _named(folder: Path, glob: str, name: re.Pattern[str]) -> Iterator[Path]:
    return (p for p in folder.glob(glob) if name.fullmatch(p.relative_to(folder).as_posix()))


def _stored(folder: Path, path: Path, video: str | None) -> Stored:
    return Stored(path, path.relative_to(folder).parts[0], path.stat().st_size, video)
