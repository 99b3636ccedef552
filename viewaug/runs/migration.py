"""Reading the config of an earlier release's run as one of today's. Format 1 is 0.2.0's."""

import re
from pathlib import Path
from typing import Any

from viewaug.runs.folder import RunRecord

_SHARED = (
    *("method", "recipe_name", "seed", "batch_size", "workers", "cache_dir", "preview_clips"),
    *("max_angle", "yaw", "pitch", "views", "block", "control", "robust", "clip", "frames"),
    *("crop", "depth", "camera", "augment", "optim", "data", "protocol", "model", "trainer"),
    "logger",
)
_LIU = ("streams", "mocap", "trajectories", "codebook", "classifier", "nktm", "pose_model")
_OWN = {"x3d": (), "pretrain": ("motions",), "rgbd": _LIU, "nktm": _LIU, "pose_model": _LIU}


def from_format_1(stored: dict[str, Any], record: RunRecord) -> dict[str, Any]:
    """The run goes on as it began. Keys that it ignored are dropped."""
    method = stored["method"]
    config = {key: stored[key] for key in (*_SHARED, *_OWN[method]) if key in stored}
    config["model"]["library"] = stored.get("model_library", "x3d")
    config["augment"]["mirror_pairs"] = False
    if _OWN[method] is _LIU:
        config["recipe_name"] = method
    if config["data"]["_target_"] == "viewaug.data.readers.nucla.read_nucla":
        config["data"]["fps"] = 30  # As every folder of frames was read.
    _place_data(config["data"], str(config["cache_dir"]), record.overrides)

    # Unless it was chosen, or is at hand, the cache is the default of this machine.
    chosen = any(override.startswith("cache_dir=") for override in record.overrides)
    if not chosen and not Path(str(config["cache_dir"])).expanduser().is_dir():
        config["cache_dir"] = None
    return config


def with_later_keys(config: dict[str, Any]) -> dict[str, Any]:
    """A key that a run lacks takes the value under which it goes on as it began."""
    return config | {"trainer": {"cpu_bfloat16": False} | config.get("trainer", {})}


def _place_data(data: dict[str, Any], cache_dir: str, overrides: list[str]) -> None:
    """Rendered data follows the cache. Only the command line held a typed root's full path."""
    for key, name in (("root", "synthetic"), ("output", "nucla_rendered")):
        if data.get(key) == f"{cache_dir}/{name}":
            data[key] = None
    for override in overrides:
        if typed := re.fullmatch(r"data\.root='(.*)'", override):
            data["root"] = typed[1].replace("\\'", "'")
