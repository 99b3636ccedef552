"""NTU RGB+D 60 (Shahroudy et al., 2016) and 120 (Liu et al., 2020)."""

import re
import sys
from pathlib import Path

from viewaug.data.clip import Clip, from_columns
from viewaug.data.readers.listing import find, nothing_found, number, one_each, report_left_out
from viewaug.errors import require

# A name without a suffix is a folder of depth frames.
_NAME = re.compile(r"(S\d{3}C00[123]P\d{3}R00[12]A\d{3})(?:_(rgb|ir)\.(?:avi|mp4))?")
# Performers face camera 2 in one repetition and camera 3 in the other.
_DEGREES = {"11": "45", "12": "45", "21": "90", "22": "0", "31": "0", "32": "90"}


def read_ntu(root: Path, actions: int = 60, views: str = "camera") -> list[Clip]:
    """The first `actions` classes. `views` names them by `camera` or by viewing `angle`."""
    require(actions in (60, 120), "data.actions", "60 or 120", actions)
    require(views in ("camera", "angle"), "data.views", "camera or angle", views)
    rgb = []
    masked: list[tuple[str, Path]] = []
    full: list[tuple[str, Path]] = []
    for path, name in find(root, _NAME):
        if name[2] == "rgb":
            rgb.append((name[1], path))
        elif name[2] is None:
            (masked if "masked" in path.parts[-2] else full).append((name[1], path))
    depths = one_each(full) | one_each(masked)
    videos = depths | one_each(rgb)  # Where there is only depth, it is also the video.
    later = [videos.pop(key) for key in list(videos) if int(key[17:]) > actions]
    report_left_out(later, "clips that belong to NTU 120 only (data=ntu120 reads them)")
    if not videos:
        raise nothing_found(root, f"NTU RGB+D {actions}", "S001C001P001R001A001_rgb.avi")
    return from_columns(
        videos.values(),
        label=[sys.intern(key[16:]) for key in videos],
        view=[key[7] if views == "camera" else _DEGREES[key[7] + key[15]] for key in videos],
        subject=[number(key[9:12]) for key in videos],
        depth=map(depths.get, videos),
    )
