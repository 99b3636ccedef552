"""What a cache holds of each dataset, and removing it."""

import os
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from rich.filesize import decimal

from viewaug.data.cache.catalogue import Listed, listed_datasets
from viewaug.data.cache.inventory import (
    Stored,
    clip_entries,
    remove_abandoned_drafts,
    shared_entries,
)
from viewaug.errors import UserError
from viewaug.terminal import bulleted, counted, say

UNKNOWN = "(unknown footage)"
NO_FOOTAGE = "(no footage)"


class Removed(NamedTuple):
    files: int
    size: int

    def __str__(self) -> str:
        return f"Removed {counted(self.files, 'file')}, of {decimal(self.size)}."


def holdings(folder: Path) -> dict[str, list[Stored]]:
    """By dataset, or by folder for videos of none. An entry is under each dataset that uses it."""
    datasets = listed_datasets(folder)
    held = defaultdict(list, {dataset.name: _rendered(folder, dataset) for dataset in datasets})
    for entry in clip_entries(folder):
        owners = [dataset.name for dataset in datasets if entry.video in dataset.files]
        for name in owners or [str(Path(entry.video).parent) if entry.video else UNKNOWN]:
            held[name].append(entry)
    if shared := shared_entries(folder):
        held[NO_FOOTAGE] = shared
    return dict(held)


def remove_dataset(folder: Path, name: str) -> Removed:
    """All that was made from its videos. Any other path stands for what lies within it."""
    datasets, entries = listed_datasets(folder), clip_entries(folder)
    path = Path(name).expanduser()
    places = {os.path.abspath(path), os.path.realpath(path)}  # noqa: PTH100

    def within(file: str | None) -> bool:
        return any(f"{file}/".startswith(place.rstrip("/") + "/") for place in places)

    named = [d for d in datasets if d.name == name or _places_of(d) & places]
    chosen = named or [d for d in datasets if within(d.name) or all(map(within, d.files))]
    files = {file for dataset in chosen for file in dataset.files}
    own = [e for e in entries if e.video in files or (not named and within(e.video))]
    if not chosen and not own:
        known = f" It holds:{bulleted([d.name for d in datasets], 20)}" if datasets else ""
        raise UserError(f"The cache in {folder} holds nothing of {name}.{known}")

    videos = {entry.video for entry in own}
    if others := [d.name for d in datasets if d not in chosen and d.files & videos]:
        say(f"These datasets list the same videos, and will cache them again:{bulleted(others)}")
    if unknown := sum(entry.video is None for entry in entries):
        say(
            f"Warning: {unknown:,} entries do not say what they were made from, since they are "
            "damaged or from an earlier version. Remove them with --remove-unknown."
        )
    rendered = [entry for dataset in chosen for entry in _rendered(folder, dataset)]
    removed = _remove(folder, own + rendered)
    for dataset in chosen:  # Last, so that an interrupted removal can be run again.
        for note in dataset.notes:
            note.unlink(missing_ok=True)
    return removed


def remove_unknown(folder: Path) -> Removed:
    return _remove(folder, [entry for entry in clip_entries(folder) if entry.video is None])


def _remove(folder: Path, entries: list[Stored]) -> Removed:
    for entry in entries:
        entry.path.unlink(missing_ok=True)
    remove_abandoned_drafts(folder)
    return Removed(len(entries), sum(entry.size for entry in entries))


def _places_of(dataset: Listed) -> set[str]:
    """Its root, also with links followed."""
    root = dataset.name
    return {root, os.path.realpath(root)} if Path(root).is_absolute() else set()


def _rendered(folder: Path, dataset: Listed) -> list[Stored]:
    """The videos that viewaug drew into the cache. It never removes any others."""
    paths = map(Path, dataset.files if dataset.rendered else ())
    inside = (path for path in paths if path.is_relative_to(folder) and path.is_file())
    return [Stored(path, "rendered videos", path.stat().st_size, str(path)) for path in inside]
