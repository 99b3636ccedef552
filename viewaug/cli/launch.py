"""Running a job under Hydra: once, or for each point of a sweep."""

import sys
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import CompactHydraException
from hydra.types import RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from viewaug.errors import UserError
from viewaug.runs.folder import require_free
from viewaug.terminal import say

_PACKAGE = Path(__file__).parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"
"""Inside the package in a wheel, and beside it in a checkout."""

Job = Callable[[DictConfig, Path], None]
"""Takes the config and the output folder."""


def launch(job: Job, arguments: list[str]) -> None:
    @hydra.main(str(CONF), "train", version_base="1.3")
    def task(cfg: DictConfig) -> None:
        try:
            job(cfg, Path(HydraConfig.get().runtime.output_dir))
        except (UserError, OSError, OmegaConfBaseException) as error:
            if HydraConfig.get().mode == RunMode.RUN:
                say(f"Error: {error}")  # Hydra would bury the remedy under advice on debugging.
                sys.exit(1)
            # Hydra prints this kind without a traceback, and goes on with the rest of a sweep.
            raise CompactHydraException(f"Error: {error}") from None

    with patch.object(sys, "argv", [sys.argv[0], *_options_first(arguments)]):
        task()


def outside_runs(job: Job) -> Job:
    """The job, refusing to write into a folder that holds a run."""

    def guarded(cfg: DictConfig, folder: Path) -> None:
        require_free(folder)
        job(cfg, folder)

    return guarded


def is_override(argument: str) -> bool:
    return not argument.startswith("-") and ("=" in argument or argument.startswith("~"))


def _options_first(arguments: list[str]) -> list[str]:
    """Hydra refuses an option, such as -m, between two overrides."""
    return sorted(arguments, key=is_override)
