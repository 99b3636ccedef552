"""What happens around the training steps: validation, checkpoints and the progress bar."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins import TorchCheckpointIO
from torch import Tensor

from viewaug.data.dataset import ScoringWindows
from viewaug.evaluation.metrics import prediction_table, score
from viewaug.runs.folder import load_tensors, save_tensors
from viewaug.terminal import progress_bar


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

    def state_dict(self) -> dict[str, Any]:
        return self.best

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best = state_dict


class SaveEachEpoch(Callback):
    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(self.path, weights_only=False)  # With the optimiser's state.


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
        self.bar = progress_bar("Training", int(steps) if steps > 0 else None, trainer.global_step)
        self.bar.disable = not trainer.is_global_zero

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.bar.update(trainer.global_step - self.bar.n)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        names = {"train/loss": "loss", "val/mean_class_recall": "val"}
        shown = {names[k]: float(v) for k, v in trainer.callback_metrics.items() if k in names}
        self.bar.set_postfix({"epoch": trainer.current_epoch + 1, **shown}, refresh=False)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.close()

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, _: BaseException) -> None:
        if hasattr(self, "bar"):  # Or it is drawn again, over the message.
            self.bar.close()
