"""From the files, folders and globs that a user names to videos."""

import glob
from itertools import islice
from pathlib import Path

import av

from viewaug.errors import UserError
from viewaug.files import natural_key
from viewaug.terminal import report_left_out
from viewaug.video.demuxer import open_container
from viewaug.video.folder import IMAGE_SUFFIXES
from viewaug.video.urls import is_url, redacted

VIDEO_SUFFIXES = (
    *(".264", ".265", ".3gp", ".asf", ".avi", ".dav", ".flv", ".gif", ".h264", ".h265", ".hevc"),
    *(".m2ts", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts"),
    *(".mxf", ".ogv", ".tod", ".ts", ".vob", ".webm", ".wmv"),
)
_CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "lost+found", "Thumbs.db", "desktop.ini"}
_NO_RECORDINGS = {"adf", "bin", "concat", "dash", "hls", "idf", "tty", "xbin"}
"""Formats that FFmpeg plays as video: text, which it draws, and lists of other files."""


def is_video(file: Path, suffixes: tuple[str, ...] = VIDEO_SUFFIXES) -> bool:
    """By its suffix, so that a damaged video is reported as one, or else by its content."""
    if _has(file, suffixes):
        return True
    if _has(file, IMAGE_SUFFIXES) or not file.is_file():
        return False
    try:
        with open_container(file) as container:
            stream = container.streams.best("video")
            if container.format.name in _NO_RECORDINGS or not isinstance(stream, av.VideoStream):
                return False
            # A photograph or a song's cover is a stream of one picture.
            pictures = islice((packet for packet in container.demux(stream) if packet.size), 2)
            return len(list(pictures)) == 2 and bool(stream.codec_context)
    except av.FFmpegError:
        return False


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or was left behind by an operating system."""
    return name.startswith(".") or name in _CLUTTER


def find_videos(source: str | Path, suffixes: tuple[str, ...] = VIDEO_SUFFIXES) -> list[Path]:
    """The videos that `source` stands for. Images stand for the frame folder that holds them.

    Files that are skipped are reported. A source with no video in it is returned as it is, so
    that reading it names the fault.
    """
    if is_url(source):
        raise UserError(f"{redacted(str(source))} is a URL. Download it, or use `viewaug watch`.")
    path = Path(source).expanduser()
    if not path.is_dir() and (path.exists() or _has(path, IMAGE_SUFFIXES)):
        return [path]
    videos: set[Path] = set()
    skipped: set[Path] = set()
    visited: set[Path] = set()

    def visit(item: Path) -> None:
        if not item.is_dir():
            (videos if is_video(item, suffixes) else skipped).add(item)
        elif (real := item.resolve()) not in visited:  # Links may form a loop.
            visited.add(real)
            children = sorted(child for child in item.iterdir() if not is_clutter(child.name))
            before = len(videos)
            for child in children:
                visit(child)
            if len(videos) == before and any(_has(child, IMAGE_SUFFIXES) for child in children):
                videos.add(item)

    matches = [str(path)] if path.is_dir() else glob.glob(str(path), recursive=True)  # noqa: PTH207
    for match in sorted(matches):
        visit(Path(match))
    images = {file for file in skipped if _has(file, IMAGE_SUFFIXES)}
    frames = {image for image in images if image.parent in videos or not videos}
    report_left_out(_in_order(skipped - frames), "files that are not videos")
    return _in_order(videos) or [path]


def _in_order(paths: set[Path]) -> list[Path]:
    return sorted(paths, key=lambda path: natural_key(str(path)))


def _has(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes)
