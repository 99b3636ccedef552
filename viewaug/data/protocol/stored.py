"""Finding the clips of a run's split.csv in the data as it is now, wherever that has moved."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from viewaug.data.clip import Clip, grouped
from viewaug.data.footage.fingerprint import checksum, fingerprint, sampled
from viewaug.data.footage.overlap import overlapping, recording
from viewaug.data.protocol.people import with_subjects
from viewaug.data.split import Split, read_split
from viewaug.errors import UserError


def recall_split(path: Path, clips: Sequence[Clip]) -> Split:
    """A stored split, in which a file has the same fingerprint as any copy of it among `clips`."""
    stored = read_split(path)
    rows = [clip for part in stored.parts.values() for clip in part]
    now = _by_content(clips) if any(row.footage for row in rows) else _by_name(rows, clips)
    parts = {
        name: [replace(row, footage=footage) for row in part for footage in now(row)]
        for name, part in stored.parts.items()
    }
    if any(clip.box for clip in clips) and not any(row.box for row in rows):
        # Runs of 0.3.0 and before stored no boxes, though their manifests might have some.
        pool = grouped(clips, lambda clip: identity(replace(clip, box=None)))
        for part in parts.values():
            for at, row in enumerate(part):
                if same := pool.get(identity(row)):
                    part[at] = replace(row, box=same.pop(0).box)
    return Split(parts["train"], parts["val"], parts["test"], parts["unused"])


def identity(clip: Clip) -> tuple[object, ...]:
    """What a clip keeps when its file is moved or renamed, or its subject is no longer given."""
    return (
        recording(clip),
        clip.label,
        clip.view,
        round(clip.start or 0, 3),
        round(clip.end or 0, 3),
        clip.box,
    )


def continued_split(split: Split, path: Path) -> Split:
    """A checkpoint goes on with the clips that it began with, or its test would be no test."""
    clips = [clip for part in split.parts.values() for clip in part]
    stored = recall_split(path, clips)
    rows = [row for part in stored.parts.values() for row in part]
    pool = grouped(with_subjects(clips, rows), identity)
    train, val = (
        [pool[key].pop(0) for key in map(identity, part) if pool.get(key)]
        for part in (stored.train, stored.val)
    )
    known = set(map(identity, rows))
    lost = len(stored.train + stored.val) - len(train + val)
    gained = sum(identity(clip) not in known for clip in split.train + split.val)
    if lost or gained:
        raise UserError(
            f"The data has changed since this run began: its training and validation clips have "
            f"lost {lost:,} and gained {gained:,}. Restore the data, or start a new run."
        )
    if (train, val) == (split.train, split.val):
        return split
    # Another release, or other names, would divide the same clips in another way.
    rest = [clip for group in pool.values() for clip in group]
    tested = set(map(identity, stored.test))
    _, test = overlapping([clip for clip in rest if identity(clip) in tested], train + val)
    kept = set(map(id, test))
    unused = [clip for clip in rest if id(clip) not in kept]
    description = "Keeping the split with which the run began."
    return Split(train, val, test, unused, description, split.everyone)


def _by_content(clips: Sequence[Clip]) -> Callable[[Clip], list[str]]:
    """Fingerprints differ between datasets only in what told a file apart from its neighbours."""
    files = {clip.footage: clip.video for clip in clips}
    present = {clip.video: clip.footage for clip in clips}
    alike = defaultdict(list)
    for footage in files:
        alike[sampled(footage)].append(footage)
    whole = cache(lambda footage: footage.partition("-")[2] or checksum(files[footage]))

    def now(row: Clip) -> list[str]:
        if row.footage in files:
            return [row.footage]
        same = alike[sampled(row.footage)]
        if content := row.footage.partition("-")[2]:
            same = [footage for footage in same if whole(footage) == content]
        elif sampled(present.get(row.video, "")) == sampled(row.footage):
            same = [present[row.video]]
        return same or [row.footage]

    return now


def _by_name(rows: list[Clip], clips: Sequence[Clip]) -> Callable[[Clip], list[str]]:
    """Format 1 has no fingerprints, so its files are read where they were.

    One that is gone is taken for the file of its class whose path ends most like its own.
    """
    present = {clip.video: recording(clip) for clip in clips}
    by_samples = {sampled(footage): footage for footage in present.values()}
    stored = {end for row in rows for end in _ends(row)}
    moved = {next((e for e in _ends(c) if e in stored), None): recording(c) for c in clips}

    @cache
    def still_there(video: Path) -> str | None:
        with suppress(UserError):
            return present.get(video) or by_samples.get(fingerprint(video), "")
        return None

    def now(row: Clip) -> list[str]:
        if (footage := still_there(row.video)) is not None:
            return [footage]
        return [next((moved[end] for end in _ends(row) if end in moved), "")]

    return now


def _ends(clip: Clip) -> list[tuple[str, ...]]:
    """The label with each end of the path, longest first. A pattern such as *.jpg is no name."""
    parts = clip.video.parts
    return [(clip.label, *parts[start:]) for start in range(len(parts) - ("*" in parts[-1]))]
