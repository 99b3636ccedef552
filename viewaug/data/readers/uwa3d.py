"""UWA3D Multiview Activity II (Rahmani et al., 2016), in the packagings that circulate."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.readers.listing import entries, find, nothing_found, one_each, report_left_out

_NAME = re.compile(
    r"a(?P<action>0[1-9]|[12]\d|30)_s(?P<subject>\d+)(?:_e\d+)?_v(?P<view>\d+)(?:_e\d+)?"
    r"(?:(?:_depth)?\.mat|\.avi)?"
)
_ACTIONS = (
    *("one hand waving", "one hand punching", "two hands waving", "two hands punching"),
    *("sitting down", "standing up", "vibrating", "falling down", "holding chest", "holding head"),
    *("holding back", "walking", "irregular walking", "lying down", "turning around", "drinking"),
    *("phone answering", "bending", "jumping jack", "running", "picking up", "putting down"),
    *("kicking", "jumping", "dancing", "mopping floor", "sneezing", "sitting down (chair)"),
    *("squatting", "coughing"),
)
_DEPTH_PACKAGINGS = ("whole frames", "matlab", "frames")
"""Best first. Plain frames may be cut down to a region around the person."""


def read_uwa3d(root: Path) -> list[Clip]:
    """Streams are paired on action, subject and view, since their `e` fields disagree."""
    sources: dict[tuple[int, ...], dict[str, list[Path]]] = defaultdict(lambda: defaultdict(list))
    empty = []
    for path, name in find(root, _NAME):
        if packaging := _packaging(path):
            key = tuple(map(int, name.group("action", "subject", "view")))
            sources[key][packaging].append(path)
        else:
            empty.append(path)
    report_left_out(empty, "folders and files with neither colour nor depth")
    clips = []
    for (action, subject, view), found in sorted(sources.items()):
        best_depth = next((found[kind] for kind in _DEPTH_PACKAGINGS if found[kind]), [])
        for video, depth in _pairs(found["rgb"], best_depth):
            clips.append(Clip(video, _ACTIONS[action - 1], str(view), str(subject), depth=depth))
    if not clips:
        raise nothing_found(root, "UWA3D-II", "a01_s01_v01_e01 or a01_s01_v01.mat")
    return clips


def _packaging(path: Path) -> str | None:
    if path.suffix == ".mat":
        return None if "skel" in path.parent.name.lower() else "matlab"
    suffixes = {Path(e.name).suffix for e in entries(path)} if path.is_dir() else {path.suffix}
    if ".png" in suffixes:
        return "whole frames" if path.parent.name == "WholeFrames" else "frames"
    return "rgb" if suffixes & {".jpg", ".avi"} else None


def _pairs(rgb: list[Path], depth: list[Path]) -> Iterator[tuple[Path, Path | None]]:
    """With several takes of one performance, nothing says which belong together."""
    for paths in (rgb, depth):
        one_each((path.stem, path) for path in paths)
    if len(rgb) == len(depth) == 1:
        yield rgb[0], depth[0]
    else:
        yield from ((path, None) for path in rgb)
        yield from ((path, path) for path in depth)
