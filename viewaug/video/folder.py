"""Videos stored as one image a frame: a folder, or a folder and a glob such as `*_rgb.jpg`."""

import fnmatch
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageOps

from viewaug.errors import UserError
from viewaug.files import natural_key
from viewaug.video.info import DEFAULT_FPS, VideoInfo, check_frame_size

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")


def is_frame_folder(path: Path) -> bool:
    return path.is_dir() or ("*" in path.name and not path.exists())


def frame_files(path: Path) -> list[Path]:
    """The folder's images in natural order, so that frame 2 comes before frame 10."""
    folder, pattern = (path, "*") if path.is_dir() else (path.parent, path.name)
    try:
        names = fnmatch.filter(os.listdir(folder), pattern)  # noqa: PTH208
    except OSError as error:
        raise UserError(f"Cannot list {folder}: {error.strerror}. Check the path.") from error
    names = [n for n in names if n.lower().endswith(IMAGE_SUFFIXES) and not n.startswith(".")]
    if not names:
        raise UserError(f"{path} holds no frames. Give a video file or a folder of images.")
    names.sort(key=lambda name: (natural_key(name.lower()), name))
    return [folder / name for name in names]


def probe_folder(files: list[Path]) -> VideoInfo:
    with open_image(files[0]) as image:
        width, height = ImageOps.exif_transpose(image).size
    return VideoInfo(width, height, DEFAULT_FPS, len(files) / DEFAULT_FPS)


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Open a frame. Errors while its pixels are read also name the file."""
    try:
        with Image.open(path) as image:
            check_frame_size(path, *image.size)
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"Cannot read the frame {path}: {error}. Replace or remove it.") from error


def check_same_size(path: Path, image: Image.Image, info: VideoInfo) -> None:
    if sorted(image.size) != sorted((info.width, info.height)):
        raise UserError(
            f"{path} is {image.width}x{image.height}, but the folder's first frame is "
            f"{info.width}x{info.height}. Keep one video in a folder, or end its path with a "
            "pattern such as *_rgb.jpg."
        )
