"""Predicted events as files that annotation tools open, and that can be imported again."""

import sys
from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Protocol

from viewaug.annotations.annotation import Annotation, Box, Timelines
from viewaug.errors import UserError
from viewaug.files import atomic


class Format(NamedTuple):
    module: str
    """Imported only when it writes, so that commands can list the formats at once."""
    suffix: str
    many_videos: bool


FORMATS = {
    "csv": Format("table", ".csv", many_videos=True),
    "elan": Format("elan", ".eaf", many_videos=False),
    "label-studio": Format("label_studio", ".json", many_videos=True),
    "webvtt": Format("webvtt", ".vtt", many_videos=False),
}


class Event(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def label(self) -> str: ...
    @property
    def score(self) -> float: ...
    @property
    def person(self) -> int | None: ...
    @property
    def box(self) -> Box | None: ...


class EventFiles:
    """Takes the events of one video after another. Made before any is scored, to refuse early."""

    def __init__(self, name: str, videos: Iterable[Path], output: Path | None) -> None:
        self._name, self._output = name, output
        self._files = destinations(name, videos, output)
        self._pending: dict[Path, list[Annotation]] = {}

    def add(self, video: Path, events: Iterable[Event], fps: float | None = None) -> None:
        """`fps` is the rate of a folder of frames."""
        found = [
            Annotation(
                video,
                e.label,
                e.start,
                e.end,
                box=e.box,
                track=str(e.person or ""),
                fps=fps,
                score=e.score,
            )
            for e in events
        ]
        if FORMATS[self._name].many_videos:
            self._pending[video] = found
        else:
            write_events(self._name, {video: found}, self._files[video])

    def finish(self) -> None:
        if self._pending:
            write_events(self._name, self._pending, self._output)


def destinations(name: str, videos: Iterable[Path], output: Path | None) -> dict[Path, Path | None]:
    """The file for each video's events; None is standard output."""
    form, videos = FORMATS[name], list(videos)
    if output is None:
        if len(videos) > 1 and not form.many_videos:
            raise UserError(f"--format {name} holds one video. Name a folder with --output.")
        return dict.fromkeys(videos)
    if form.many_videos or (len(videos) == 1 and output.suffix and not output.is_dir()):
        files = dict.fromkeys(videos, output)
    else:
        files = {video: output / f"{video.stem}{form.suffix}" for video in videos}
        ((file, count),) = Counter(files.values()).most_common(1)
        if count > 1:
            raise UserError(f"{count} videos would write {file}. Predict each folder by itself.")
    if taken := next((file for file in files.values() if file.exists()), None):
        raise UserError(f"{taken} exists. Remove it, or choose another --output.")
    return dict(files)


def write_events(name: str, timelines: Timelines, file: Path | None) -> None:
    form = FORMATS[name]
    write = import_module(f"viewaug.annotations.formats.{form.module}").write
    if file is not None:
        with atomic(file) as draft:
            write(timelines, draft)
        return
    with TemporaryDirectory() as folder:
        write(timelines, draft := Path(folder, f"events{form.suffix}"))
        sys.stdout.flush()
        sys.stdout.buffer.write(draft.read_bytes())
