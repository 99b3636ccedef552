"""Toyota Smarthome, trimmed (Das et al., 2019)."""

import re
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.readers.listing import (
    find,
    nothing_found,
    number,
    one_each,
    paired,
    report_left_out,
)
from viewaug.errors import require

_NAME = re.compile(
    r"(?P<clip>(?P<action>[A-Za-z.]+)_p(?P<subject>\d+)_r\d+_v\d+_c(?P<camera>\d+))"
    r"(?P<depth>_depth)?\.(?:mp4|avi|mkv)"
)
_CROSS_VIEW = {
    *("Cutbread", "Drink.Frombottle", "Drink.Fromcan", "Drink.Fromcup", "Drink.Fromglass"),
    *("Eat.Attable", "Eat.Snack", "Enter", "Getup", "Leave", "Pour.Frombottle", "Pour.Fromcan"),
    *("Readbook", "Sitdown", "Takepills", "Uselaptop", "Usetablet", "Usetelephone", "Walk"),
}
_FINE = _CROSS_VIEW | {
    *("Cook.Cleandishes", "Cook.Cleanup", "Cook.Cut", "Cook.Stir", "Cook.Usestove", "Laydown"),
    *("Makecoffee.Pourgrains", "Makecoffee.Pourwater", "Maketea.Boilwater"),
    *("Maketea.Insertteabag", "Pour.Fromkettle", "WatchTV"),
}
_LABELS = {
    "main": {action: action.partition(".")[0] for action in _FINE},
    "fine": {action: action for action in _FINE},
    "cross_view": {action: action for action in _CROSS_VIEW},
}


def read_smarthome(root: Path, classes: str = "main") -> list[Clip]:
    """`classes` is the 19 `main` activities, the 31 `fine` ones, or the 19 of `cross_view`."""
    require(str(classes) in _LABELS, "data.classes", f"one of {', '.join(_LABELS)}", classes)
    labels = _LABELS[classes]
    names = {}
    rgb: list[tuple[str, Path]] = []
    depth: list[tuple[str, Path]] = []
    for path, name in find(root, _NAME):
        names[name["clip"]] = name
        is_depth = name["depth"] or path.parent.name.lower() == "depth"
        (depth if is_depth else rgb).append((name["clip"], path))
    if not names:
        raise nothing_found(root, "Toyota Smarthome", "mp4/Cook.Cut_p03_r00_v02_c03.mp4")
    clips, others = [], []
    for key, video, depth_video in paired(one_each(rgb), one_each(depth)):
        action, camera, subject = names[key].group("action", "camera", "subject")
        if label := labels.get(action):
            clips.append(Clip(video, label, number(camera), number(subject), depth=depth_video))
        else:
            others.append(video)
    report_left_out(others, f"clips of actions outside data.classes={classes}")
    return clips
