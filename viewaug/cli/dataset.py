"""From the `data` and `protocol` groups of the config to a split."""

from pathlib import Path
from typing import Any

from hydra.utils import get_method
from omegaconf import DictConfig, OmegaConf

from viewaug.data.protocol import Names, Protocol, split_clips
from viewaug.data.split import Split, write_split
from viewaug.terminal import say


def load_split(cfg: DictConfig, run: Path) -> Split:
    options: Any = OmegaConf.to_container(cfg.data, resolve=True)
    reader = get_method(options.pop("_target_"))
    for key in ("name", "train_views", "skip_bad"):
        options.pop(key, None)
    if options.get("root") is not None:
        options["root"] = Path(str(options["root"])).expanduser().absolute()
    split = split_clips(reader(**options), _protocol(cfg))
    say(split.description)
    write_split(split, run / "split.csv")
    return split


def _protocol(cfg: DictConfig) -> Protocol:
    keys: Any = OmegaConf.to_container(cfg.protocol, resolve=True)
    if keys["train_views"] is None:
        keys["train_views"] = cfg.data.get("train_views")
    lists = {k: _names(v) for k, v in keys.items() if k.endswith(("_views", "_subjects"))}
    return Protocol(**{**keys, **lists, "disjoint_subjects": keys["disjoint_subjects"]})


def _names(value: Any) -> Names:
    if value is None or value == "all":
        return None
    return (str(value),) if isinstance(value, str | int | float) else tuple(map(str, value))
