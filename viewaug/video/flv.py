"""FLV files that were joined end to end. FFmpeg takes the second's header for 5 MB of junk."""

import mmap
import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from struct import pack

from viewaug.video.identity import Identity

_HEADER = re.compile(rb"FLV\x01[\x00-\x0f]\x00\x00\x00\x09\x00\x00\x00\x00")


@lru_cache(maxsize=64)
def joined_parts(file: Identity) -> list[tuple[int, int]]:
    """The ranges of bytes that leave the later headers out, or none for a file that has one."""
    with Path(file.path).open("rb") as opened:
        if b"filesize\x00" + pack(">d", file.size) in opened.read(4096):
            return []
        with mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as data:
            later = [edge for header in _HEADER.finditer(data, 1) for edge in header.span()]
    return list(pairwise([0, *later, file.size]))[::2] if later else []
