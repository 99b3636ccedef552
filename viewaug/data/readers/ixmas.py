"""IXMAS (Weinland, Ronfard and Boyer, 2006)."""

import re
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.readers.listing import find, nothing_found, number

_CUT = re.compile(
    r"(?:[A-Z]+_)?(?P<actor>[a-z]+)\d+_\d+_(?P<label>[a-z-]+)_cam(?P<camera>\d+)_frames_\d+_\d+\.avi"
)


def read_ixmas(root: Path) -> list[Clip]:
    clips = [
        Clip(path, name["label"], number(name["camera"]), name["actor"])
        for path, name in find(root, _CUT)
    ]
    if not clips:
        raise nothing_found(root, "IXMAS", "alba1_01_check-watch_cam2_frames_0053_0097.avi")
    return clips
