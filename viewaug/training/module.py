"""A LightningModule on the schedule of `optim.*`, which resumes bit for bit."""

from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule

from viewaug.config.training import OptimSettings
from viewaug.training.optimiser import make_optimiser, set_rate


class ScheduledModule(LightningModule):
    def __init__(self, optim: OptimSettings, seed: int) -> None:
        super().__init__()
        self.optim = optim
        self.seed = seed

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return make_optimiser(self, self.optim)

    def rate(self, epochs: float) -> float:
        """The learning rate after a fractional number of epochs."""
        return self.optim.rate(epochs)

    def on_train_batch_start(self, batch: Any, batch_idx: int) -> None:
        # The rate and the random state follow from the position alone, so a resume restores both.
        rate = self.rate(self.current_epoch + batch_idx / self.trainer.num_training_batches)
        set_rate(self.trainer.optimizers[0], rate)
        self.log("lr", torch.full((), rate, device=self.device))  # Copying a float waits for a GPU.
        position = [self.seed, self.global_rank, self.current_epoch, batch_idx]
        torch.manual_seed(int(np.random.SeedSequence(position).generate_state(1)[0]))
