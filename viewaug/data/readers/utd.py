"""The depth recordings of UTD-MHAD (Chen, Jafari and Kehtarnavaz, 2015): one camera."""

import re
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.readers.listing import find, nothing_found, number, one_each

_NAME = re.compile(r"a(?P<action>1?[1-9]|10|2[0-7])_s(?P<subject>\d+)_t\d+_depth\.mat")
_ACTIONS = (
    *("swipe left", "swipe right", "wave", "clap", "throw", "cross arms", "basketball shot"),
    *("draw x", "draw circle clockwise", "draw circle anticlockwise", "draw triangle", "bowling"),
    *("boxing", "baseball swing", "tennis swing", "arm curl", "tennis serve", "push", "knock"),
    *("catch", "pick up and throw", "jog", "walk", "sit to stand", "stand to sit", "lunge"),
    "squat",
)


def read_utd(root: Path) -> list[Clip]:
    found = list(find(root, _NAME))
    if not found:
        raise nothing_found(root, "UTD-MHAD", "a1_s1_t1_depth.mat")
    one_each((path.name, path) for path, _ in found)
    return [
        Clip(path, _ACTIONS[int(name["action"]) - 1], "1", number(name["subject"]), depth=path)
        for path, name in found
    ]
