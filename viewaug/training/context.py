"""What a method is given to train with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.utilities.exceptions import SIGTERMException

from viewaug.data.cache.store import Cache
from viewaug.errors import StoppedEarly
from viewaug.evaluation.dashboard import Dashboard
from viewaug.events.review import Review
from viewaug.runs.folder import CHECKPOINT
from viewaug.training.callbacks import SaveEachEpoch, TimeLimit
from viewaug.training.trainer import make_trainer


class NotRankZero(Exception):
    """Ends a further process of torchrun or Slurm once it has trained. The first does the rest."""


@dataclass(frozen=True)
class FitContext:
    folder: Path
    """The run's. A method may leave files of its own in it."""
    cache: Cache
    dashboard: Dashboard
    options: dict[str, Any] = field(default_factory=dict)
    """The user's arguments of Lightning's Trainer, with their callbacks and plugins."""
    part: str = ""
    """Sets apart the checkpoints of a method that trains several networks."""
    review: Review | None = None
    """For a method that `holds_out` training clips."""

    @property
    def checkpoint(self) -> Path:
        """It exists if the run is resuming."""
        return self.folder / ".".join(filter(None, (self.part, CHECKPOINT)))

    def trainer(self, callbacks: Sequence[Callback] = (), **changes: Any) -> Trainer:
        """One that saves the checkpoint after each epoch. Make it before any long work."""
        options = {"default_root_dir": self.folder} | self.options | changes
        ours = [*callbacks, SaveEachEpoch(self.checkpoint)]
        return make_trainer(options, self.dashboard.logger, ours)

    def fit(self, trainer: Trainer, module: LightningModule, data: Any) -> None:
        """Train from the checkpoint, if there is one. It returns only once training is complete."""
        checkpoint = self.checkpoint if self.checkpoint.exists() else None
        try:
            trainer.fit(module, data, ckpt_path=checkpoint)
        except RuntimeError:
            # After an earlier fit, PyTorch no longer says which signal ended a loader's worker.
            if trainer.received_sigterm:
                raise SIGTERMException from None
            raise
        if not trainer.is_global_zero:
            raise NotRankZero
        if (epochs := trainer.callback_metrics.get(TimeLimit.MARK)) is not None:
            raise StoppedEarly(
                f"Training stopped early, at trainer.max_time, after {int(epochs)} of "
                f"{trainer.max_epochs} epochs."
            )
