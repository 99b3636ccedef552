"""Giving each clip of a dataset its fingerprint, reading each file once while it is unchanged."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from viewaug.data.clip import Clip
from viewaug.data.footage.fingerprint import checksum, fingerprint, is_partial
from viewaug.data.survey.memo import remembered
from viewaug.data.survey.probes import Survey
from viewaug.errors import UserError
from viewaug.parallel import thread_map

_THREADS = 8  # The wait is for the disk or the network.
_READERS = "viewaug.data.readers."
_LISTED_BY_USERS = ("read_manifest", "read_folders", "read_dahlia")


def is_published(reader: str) -> bool:
    """Whether a `data._target_` reads a public dataset's own layout, and not a user's list."""
    return reader.startswith(_READERS) and not reader.endswith(_LISTED_BY_USERS)


def footage_of(clips: Sequence[Clip], survey: Survey, *, published: bool = False) -> list[str]:
    """Each clip's `footage`, remembered in files beside the survey's memo.

    A `published` dataset is split as its owners list it, so each of its names is one recording.
    """
    videos = [str(clip.video) for clip in clips]
    found = _digests(fingerprint, videos, survey, "footage", "Reading files")
    uses = Counter(found.values())
    shared = [video for video, footage in found.items() if uses[footage] > 1]
    if published and shared:
        root = len(os.path.commonpath([min(shared), max(shared)]))
        for video in shared:
            found[video] += "#" + xxh3_64_hexdigest(os.fsencode(video[root:]))
    elif doubtful := [video for video in shared if is_partial(found[video])]:
        for video, content in _digests(
            checksum, doubtful, survey, "sums", "Comparing copies"
        ).items():
            found[video] += "-" + content
    return [found.get(video, "") for video in videos]


def _digests(
    read: Callable[[Path], str], videos: Sequence[str], survey: Survey, kind: str, title: str
) -> dict[str, str]:
    """`read` of each video that can be read: a run on depth alone needs no colour file."""
    stamps = zip(videos, survey.stamps(videos), strict=True)
    keys = {video: stamp[0] + stamp[1] for video, stamp in stamps if isinstance(stamp, tuple)}
    if not keys:
        return {}
    with remembered(survey.memo.with_suffix(f".{kind}.json")) as known:
        pending = {key: video for video, key in keys.items() if key not in known}

        def learn(key: str) -> None:
            with suppress(UserError):
                known[key] = read(Path(pending[key]))

        if pending:
            list(thread_map(learn, list(pending), title, _THREADS))
    return {video: known[key] for video, key in keys.items() if key in known}
