"""Telling, without reading all of it, whether a video or a model has changed."""

import os
import zlib
from pathlib import Path

from viewaug.errors import UserError
from viewaug.files import digest
from viewaug.video.folder import frame_files, is_frame_folder

_SAMPLE_BYTES = 4096


def source_stamp(path: Path) -> str:
    """A name for a video file, a depth file or a frame folder as it is now."""
    if is_frame_folder(path):
        return files_stamp(frame_files(path))
    try:
        with path.open("rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            # Archives and `cp -p` keep a file's time, so its first and middle bytes count too.
            sample = file.read(_SAMPLE_BYTES)
            file.seek(status.st_size // 2)
            sample += file.read(_SAMPLE_BYTES)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return f"{os.path.abspath(path)} {status.st_size} {status.st_mtime_ns} {zlib.crc32(sample)}"  # noqa: PTH100


def files_stamp(files: list[Path]) -> str:
    try:
        found = [(str(file.absolute()), file.stat()) for file in files]
    except OSError as error:
        raise UserError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return digest([(name, status.st_size, status.st_mtime_ns) for name, status in found])


def model_stamp(name: str) -> str:
    """A name for the weights in a file, in a folder, or on the Hugging Face hub."""
    path = Path(name)
    if path.is_dir():
        return files_stamp(sorted(file for file in path.iterdir() if file.is_file()))
    return source_stamp(path) if path.is_file() else name
