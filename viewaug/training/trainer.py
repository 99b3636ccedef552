"""Lightning's Trainer, set up to behave inside sweeps and on clusters."""

import logging
import warnings
from typing import Any

from lightning_fabric.utilities.exceptions import MisconfigurationException
from lightning_fabric.utilities.warnings import PossibleUserWarning
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import Logger

from viewaug.errors import UserError
from viewaug.training.callbacks import RunProgress, SafeCheckpointIO


def make_trainer(options: dict[str, Any], logger: Logger, callbacks: list[Callback]) -> Trainer:
    """A Trainer from the user's `trainer.*` options."""
    logging.getLogger("pytorch_lightning").setLevel(logging.WARNING)
    warnings.filterwarnings("ignore", category=PossibleUserWarning)  # Advice on workers.
    warnings.filterwarnings("ignore", "Total length of `list`")  # No validation set.
    options = dict(options)
    bar = [RunProgress()] if options.pop("enable_progress_bar", True) else []

    def build(**changes: Any) -> Trainer:
        ours: dict[str, Any] = {
            "logger": logger,
            "callbacks": [*callbacks, *bar],
            "plugins": [SafeCheckpointIO()],
            "enable_checkpointing": False,
            "enable_progress_bar": False,
            "use_distributed_sampler": False,
        }
        try:
            return Trainer(**options | ours | changes)
        except (TypeError, ValueError, MisconfigurationException) as error:
            raise UserError(f"Lightning refuses the trainer.* settings: {error}") from error

    trainer = build()
    cluster = getattr(trainer.strategy, "cluster_environment", None)
    starts_own_processes = cluster is not None and not cluster.creates_processes_externally
    if starts_own_processes and options.get("strategy", "auto") in ("auto", "ddp"):
        # Plain DDP starts each process by repeating the command line, and so the whole sweep.
        return build(strategy="ddp_spawn")
    return trainer
