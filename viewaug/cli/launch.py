"""Running a job under Hydra: once, or for each point of a sweep."""

import gc
import sys
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import hydra
import yaml
from hydra._internal.hydra import Hydra
from hydra._internal.utils import get_args_parser
from hydra.core.hydra_config import HydraConfig
from hydra.errors import CompactHydraException
from hydra.types import RunMode
from omegaconf import DictConfig

from viewaug.cli.cluster import requeued_on_signal, with_own_gpu
from viewaug.config.keys import key_of
from viewaug.config.overrides import as_typed
from viewaug.config.request import CONF, Request, as_stored, for_hydra
from viewaug.errors import UserError
from viewaug.terminal import say

Job = Callable[[Request, Path], None]
"""Takes the request and the output folder."""


def launch(job: Job, arguments: list[str]) -> None:
    options = get_args_parser().parse_intermixed_args(arguments)
    flags = [argument for argument in arguments if argument not in options.overrides]
    sweep = options.multirun or "hydra.mode=MULTIRUN" in arguments
    overrides = [as_typed(override, sweep) for override in options.overrides]
    folders = [CONF, *([Path(options.config_dir).absolute()] if options.config_dir else [])]
    if options.cfg == "job" and not options.package and not sweep:
        _show_config(Request.compose(overrides, folders[1:]))
        return
    flags += ["--resolve"] * options.help

    @hydra.main(str(CONF), "train", version_base="1.3")
    def task(cfg: DictConfig) -> None:
        state = HydraConfig.get()
        if state.mode == RunMode.MULTIRUN and state.job.num:
            gc.collect()  # The last job's model and trainer refer to each other.
        try:
            with with_own_gpu(state), requeued_on_signal(state):
                request = Request.of(cfg, as_stored(state.overrides, "task"), folders)
                job(request, Path(as_stored(state.runtime, "output_dir")))
        except (UserError, OSError) as error:
            if state.mode == RunMode.RUN:
                say(f"Error: {error}")  # Hydra would bury the remedy under advice on debugging.
                sys.exit(1)
            # Hydra prints this kind without a traceback, and goes on with the rest of a sweep.
            raise CompactHydraException(f"Error: {error}") from None

    # Hydra composes the whole config once more, only to see whether it asks for a sweep.
    find_mode = (
        Hydra.get_mode if _may_set_mode(flags, overrides, folders) else lambda *_, **__: None
    )
    with (
        patch.object(sys, "argv", [sys.argv[0], *flags, *for_hydra(overrides, folders)]),
        patch.object(Hydra, "get_mode", find_mode),
    ):
        task()


def _may_set_mode(flags: list[str], overrides: list[str], folders: list[Path]) -> bool:
    """Most flags, and a search path, can bring files from elsewhere."""
    if set(flags) - {"-m"} or set(map(key_of, overrides)) & {"hydra.mode", "hydra.searchpath"}:
        return True
    files = (path for folder in folders for path in folder.rglob("*.yaml"))
    return any(b"MULTIRUN" in file.read_bytes() for file in files)


def _show_config(request: Request) -> None:
    """With what Hydra does not know: the method's and the reader's defaults, or a run's config."""
    from viewaug.jobs.resume import continued_run, continued_settings
    from viewaug.jobs.settings import config_of, resolve

    source = continued_run(request, None)
    settings = continued_settings(source, request)[0] if source else resolve(request.values)
    print(yaml.safe_dump(config_of(settings), sort_keys=False, allow_unicode=True))
