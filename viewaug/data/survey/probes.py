"""Opening many files at once, and remembering the result while a file is unchanged."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, replace
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Literal

from viewaug.data.clip import Clip
from viewaug.data.survey.memo import remembered
from viewaug.errors import UserError
from viewaug.parallel import thread_map
from viewaug.terminal import Progress, counted
from viewaug.video.decode import probe
from viewaug.video.depth import probe_depth
from viewaug.video.info import VideoInfo
from viewaug.video.losses import merged
from viewaug.video.noted import noted_losses, noted_videos

Stream = Literal["rgb", "depth"]
Source = tuple[str, float | None]
"""A path, and the rate of a folder of frames or an array. Strings are far quicker than `Path`."""
Probed = VideoInfo | str
"""A source's size, length and losses, or the reason why it cannot be read."""
Stamp = tuple[str, str]
"""Which file a path leads to, the same for all its links; and the state that the file is in."""

_BATCH = 200
"""Files to each step of a progress bar, which takes as long as a look at one does."""
_THREADS = min(32, 2 * (os.cpu_count() or 1))  # Much of the wait is for the disk or the network.


class Survey:
    """One look at a dataset's files. What it learns is kept in `memo` for later commands."""

    def __init__(self, memo: Path) -> None:
        self.memo = memo
        self._stamps: dict[str, Stamp | OSError] = {}
        self.probed: dict[Stream, dict[Source, Probed]] = {"rgb": {}, "depth": {}}
        """Every source that has been asked about."""

    def stamps(self, paths: Sequence[str]) -> list[Stamp | OSError]:
        new = list(dict.fromkeys(path for path in paths if path not in self._stamps))
        size = counted(len(new), "file")
        with Progress("Looking for changed files", len(new), size=size) as bar:
            for first in range(0, len(new), _BATCH):
                batch = new[first : first + _BATCH]
                self._stamps.update(zip(batch, map(_stamp, batch), strict=True))
                bar.update(len(batch))
        return list(map(self._stamps.__getitem__, paths))

    def infos(self, clips: Sequence[Clip], stream: Stream) -> list[Probed]:
        """Of each clip's file of this stream."""
        probed = self.probed[stream]
        try:  # Every step after the first asks about files that are known.
            return [probed[source] for source in _sources(clips, stream)]
        except KeyError:
            sources = list(_sources(clips, stream))
        self._recall_or_probe([new for new in dict.fromkeys(sources) if new not in probed], stream)
        return [probed[source] for source in sources]

    def add_noted_losses(self, stream: Stream) -> bool:
        """Take in any damage that decoding has met, so that later commands know it at once."""
        probed, suspects = self.probed[stream], noted_videos()
        damaged = {
            source: replace(info, losses=merged(info.losses + noted))
            for source, info in probed.items()
            if source[0] in suspects
            if (noted := noted_losses(*source)) and isinstance(info, VideoInfo)
        }
        if damaged:
            probed |= damaged
            with remembered(self.memo) as known:
                for source, info in damaged.items():
                    known[_key(stream, source)] = self._entry(source, info)
        return bool(damaged)

    def _recall_or_probe(self, sources: Sequence[Source], stream: Stream) -> None:
        probed = self.probed[stream]
        pending: dict[object, list[Source]] = defaultdict(list)
        with remembered(self.memo) as known:
            for source, stamp in zip(sources, self.stamps([s[0] for s in sources]), strict=True):
                state, _, info = str(known.get(_key(stream, source))).partition("|")
                if not source[0].isascii() and (fault := _misnamed(source[0])):
                    probed[source] = fault
                elif isinstance(stamp, OSError):
                    probed[source] = f"Cannot read {source[0]}: {stamp.strerror}. Check the path."
                elif state == stamp[1]:
                    probed[source] = _restored(info)
                else:  # Links to one file are opened once.
                    pending[stamp, source[1]].append(source)
            links = list(pending.values())
            for outcome in thread_map(
                lambda names: _probe_links(names, stream), links, "Checking files", _THREADS
            ):
                probed |= outcome
                for source, found in outcome.items():
                    if isinstance(found, VideoInfo):
                        known[_key(stream, source)] = self._entry(source, found)

    def _entry(self, source: Source, info: VideoInfo) -> str:
        stamp = self._stamps[source[0]]
        assert not isinstance(stamp, OSError)
        return f"{stamp[1]}|{_stored(info)}"


def _sources(clips: Sequence[Clip], stream: Stream) -> Iterator[Source]:
    paths = map(attrgetter("video" if stream == "rgb" else "depth"), clips)
    return zip(map(str, paths), map(attrgetter("fps"), clips), strict=True)


def _key(stream: Stream, source: Source) -> str:
    path, fps = source
    return f"{stream}:{path} at {fps}" if fps else f"{stream}:{path}"


@lru_cache(maxsize=4096)  # A dataset's files differ in little but their lengths.
def _stored(info: VideoInfo) -> str:
    return json.dumps(astuple(info))


@lru_cache(maxsize=4096)
def _restored(text: str) -> VideoInfo:
    return VideoInfo.restore(json.loads(text))


def _misnamed(path: str) -> str | None:
    shown = path.encode(errors="replace").decode()
    fault = f"the name {shown} is not UTF-8, so no table can hold it. Rename it."
    return fault if shown != path else None


def _probe_links(links: Collection[Source], stream: Stream) -> dict[Source, Probed]:
    """Names of one file share a success. A fault is reported under each name."""
    (path, fps), *_ = links
    if isinstance(found := _probe(path, fps, stream), VideoInfo):
        return dict.fromkeys(links, found)
    return {link: found.replace(path, link[0]) for link in links}


def _probe(path: str, fps: float | None, stream: Stream) -> Probed:
    try:
        return (probe if stream == "rgb" else probe_depth)(path, fps)
    except UserError as error:
        empty = Path(path).is_file() and not Path(path).stat().st_size
        return f"{path} is empty. Copy it again." if empty else str(error)


def _stamp(path: str) -> Stamp | OSError:
    """A pattern of frames changes with its folder, and each pattern has its own stamp."""
    try:
        s = os.stat(path)  # noqa: PTH116
    except OSError as error:
        if not isinstance(error, FileNotFoundError) or "*" not in Path(path).name:
            return error
        folder = _stamp(str(Path(path).parent))
        return folder if isinstance(folder, OSError) else (folder[0] + Path(path).name, folder[1])
    return f"{s.st_dev} {s.st_ino or path} ", f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}"
