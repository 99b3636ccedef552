"""What happens around the training steps: validation, checkpoints, limits and progress."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.callbacks import Timer
from pytorch_lightning.plugins import TorchCheckpointIO
from torch import Tensor

from viewaug.data.dataset import ScoringWindows
from viewaug.errors import UserError
from viewaug.evaluation.metrics import prediction_table, score
from viewaug.tensors import all_finite, load_tensors, save_tensors
from viewaug.terminal import Progress, say


class KeepBest(Callback):
    """Scores the validation clips, and keeps the best epoch's weights inside the checkpoint."""

    def __init__(self, classes: list[str]) -> None:
        self.classes = classes
        self.batches: list[Tensor] = []
        self.best: dict[str, Any] = {}

    def on_validation_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        self.batches.append(outputs)

    def on_validation_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        own, self.batches = torch.cat(self.batches), []
        if trainer.sanity_checking:
            return
        assert trainer.val_dataloaders
        windows: ScoringWindows = trainer.val_dataloaders.dataset
        # Processes take windows in turn, and pad with repeats at the end, which are cut off here.
        gathered = trainer.strategy.all_gather(own).view(-1, *own.shape)
        scores = gathered.transpose(0, 1).flatten(0, 1)[: len(windows)].cpu().numpy()
        per_clip = windows.per_clip(scores)
        clips = [cached.clip for cached in windows.clips[: len(per_clip)]]
        recall = score(prediction_table(clips, self.classes, per_clip))["mean_class_recall"]
        pl_module.log("val/mean_class_recall", recall, sync_dist=True)
        if recall >= self.best.get("recall", 0):
            weights = {name: value.cpu().clone() for name, value in pl_module.state_dict().items()}
            self.best = {"recall": recall, "epoch": trainer.current_epoch, "state_dict": weights}

    def restore(self, module: LightningModule, checkpoint: Path) -> None:
        """Read from the file, since this callback's own copy may be in another process."""
        states = load_tensors(checkpoint)["callbacks"] if checkpoint.exists() else {}
        if best := states.get(self.state_key):
            module.load_state_dict(best["state_dict"])
            epoch, recall = best["epoch"] + 1, best["recall"]
            say(f"Keeping epoch {epoch}, at {recall:.3f} on the validation clips.")

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict


class SaveEachEpoch(Callback):
    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.callback_metrics.get(TimeLimit.MARK) != trainer.current_epoch:  # It was cut off.
            trainer.save_checkpoint(self.path, weights_only=False)  # With the optimiser's state.


class TimeLimit(Timer):
    """Counts from each start, and marks a training that it cuts short with its whole epochs.

    It lets the first epoch end, or a resume might never get further than the last.
    """

    MARK = "stopped_after_epochs"
    """Among the `callback_metrics`, which also come back from other processes."""

    def on_fit_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.has_finished_an_epoch = False

    def on_train_batch_end(self, trainer: Trainer, *arguments: Any, **named: Any) -> None:
        self.has_finished_an_epoch |= trainer.is_last_batch
        stopping = trainer.should_stop
        unbounded = trainer.max_steps == -1 and trainer.max_epochs in (None, -1)
        if unbounded or self.has_finished_an_epoch:
            super().on_train_batch_end(trainer, *arguments, **named)
        epochs = trainer.current_epoch + trainer.is_last_batch
        complete = epochs == trainer.max_epochs or trainer.global_step == trainer.max_steps
        if trainer.should_stop and not (stopping or unbounded or complete):
            trainer.callback_metrics[self.MARK] = torch.tensor(float(epochs))

    def state_dict(self) -> dict[str, Any]:
        return {}


class StopAtDivergence(Callback):
    """It comes before the checkpoint is saved, so that never holds weights that are not finite."""

    EVERY = 50
    """Steps. Looking makes a GPU wait."""

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, *_: Any, **__: Any
    ) -> None:
        if trainer.global_step % self.EVERY == 0:
            self.on_train_epoch_end(trainer, pl_module)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not all_finite(pl_module.state_dict()):
            raise UserError(
                f"Training diverged in epoch {trainer.current_epoch + 1}: its weights are not "
                "finite. Lower the learning rate, such as optim.lr, and start a new run."
            )


class SafeCheckpointIO(TorchCheckpointIO):
    """Checkpoints appear whole or not at all, and loading one never runs code."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        save_tensors(Path(path), checkpoint)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        return load_tensors(Path(path))


class RunProgress(Callback):
    """One bar for the whole run, so that its estimate is the time that the user will wait."""

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        steps = trainer.estimated_stepping_batches
        self.bar = Progress("Training", int(steps) if steps > 0 else None, trainer.global_step)
        self.bar.hidden = not trainer.is_global_zero

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.bar.update(trainer.global_step - self.bar.done)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        names = {"train/loss": "loss", "val/mean_class_recall": "val"}
        metrics = trainer.callback_metrics.items()
        shown = [f"{names[key]} {float(value):.3g}" for key, value in metrics if key in names]
        self.bar.note = ", ".join([f"epoch {trainer.current_epoch + 1}", *shown])

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, _: BaseException) -> None:
        if hasattr(self, "bar"):  # Or it is drawn again, over the message.
            self.bar.close()
