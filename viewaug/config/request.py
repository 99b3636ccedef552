"""What a user asks of a job: the defaults, the YAML files of conf/, and their overrides."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.config_store import ConfigStore
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from viewaug.config.keys import flat, key_of
from viewaug.config.overrides import forced, uninterpolated
from viewaug.config.settings import Settings
from viewaug.errors import UserError
from viewaug.files import default_cache
from viewaug.models.registry import BACKBONES
from viewaug.schema import plain

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""Inside the package in a wheel, and beside it in a checkout."""
_GROUPS = ("model", "data", "protocol", "recipe", "trainer", "logger")


@dataclass(frozen=True)
class Request:
    overrides: list[str]
    values: dict[str, Any]
    """Everything composed, as plain values that are not yet checked."""
    folders: list[Path]
    """Where its YAML files are looked for."""

    @classmethod
    def compose(cls, overrides: Sequence[str], config_dirs: Sequence[Path] = ()) -> "Request":
        folders = [CONF, *config_dirs]
        return cls.of(_load("train", overrides, folders), overrides, folders)

    @classmethod
    def of(cls, cfg: DictConfig, overrides: Sequence[str], folders: Sequence[Path]) -> "Request":
        """From what Hydra has composed. Keys that start with `_` only serve interpolations."""
        try:
            cache_dir, cfg = cfg.cache_dir, cfg.copy()
            if not cache_dir:  # For those that interpolate it.
                cfg.cache_dir = uninterpolated(str(default_cache()))
            values: Any = OmegaConf.to_container(cfg, resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            raise UserError(str(error)) from error
        values = {key: value for key, value in values.items() if not key.startswith("_")}
        typed = [re.sub(r"^\+\+", "", o) for o in overrides if not key_of(o).startswith("hydra")]
        return cls(typed, values | {"cache_dir": cache_dir}, list(folders))

    def is_choice(self, override: str) -> bool:
        """Whether it chooses a file of a group, as `model=x3d_s` does."""
        return key_of(override) in groups_in(self.folders)

    def set_by(self, overrides: Sequence[str]) -> dict[str, Any]:
        """What some of its overrides set, by dotted key. A group that is chosen comes whole."""
        cfg = _load("bare", overrides, self.folders, with_hydra=True)
        whole = ("data", "protocol", "trainer", "logger")
        chosen = {group: self.values[group] for group in whole if cfg.hydra.runtime.choices[group]}
        own: Any = OmegaConf.to_container(cfg)
        values = flat(self.values)
        return {key: values[key] for key in flat(own) if key in values} | chosen

    def trusts(self, target: str) -> bool:
        """Whether the user names this code, on the command line or in one of their YAML files."""
        files = (path for folder in self.folders for path in folder.rglob("*.yaml"))
        texts = [*self.overrides, *(path.read_text("utf-8") for path in files)]
        named = re.compile(r"""_target_\s*[:=]\s*['"]?([\w.:]+)""")
        return any(target in named.findall(text) for text in texts)


def as_stored(section: Any, key: str) -> Any:
    """Hydra keeps paths and overrides in its config as they are, and would interpolate them."""
    values: Any = OmegaConf.to_container(section)
    return values[key]


def groups_in(folders: Sequence[Path]) -> set[str]:
    return {path.name for folder in folders for path in folder.glob("*/")}


def for_hydra(overrides: Sequence[str], folders: Sequence[Path]) -> list[str]:
    """Give Hydra the declared defaults and the registered backbones; ready the overrides for it."""
    store = ConfigStore.instance()
    store.store("declared", _declared())
    store.store("bare", {"defaults": [{group: None} for group in _GROUPS]})
    for name in BACKBONES.names():
        model = {"library": "registered", "name": name}
        store.store(name, {"model": model}, group="model", package="_global_")
    groups, declared = groups_in(folders), flat(_declared())
    return [forced(override, groups, declared) for override in overrides]


@cache
def _declared() -> dict[str, Any]:
    return plain(Settings())


def _load(
    name: str, overrides: Sequence[str], folders: Sequence[Path], with_hydra: bool = False
) -> DictConfig:
    """Hydra's own `compose` takes over its global state, which the caller may be using."""
    setup_globals()
    search = create_config_search_path(str(folders[0]))
    for folder in folders[1:]:
        search.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
    ready = for_hydra(overrides, folders)
    if name == "bare":  # It declares no key.
        ready = [forced(override, groups_in(folders), ()) for override in ready]
    try:
        cfg = ConfigLoaderImpl(search).load_configuration(name, ready, RunMode.RUN, False)
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        raise UserError(str(error).partition("Config search path")[0].rstrip()) from error
    return cfg if with_hydra else OmegaConf.masked_copy(cfg, [str(k) for k in cfg if k != "hydra"])
