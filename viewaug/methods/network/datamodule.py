"""Loaders for training and validation, on one process or many."""

from typing import TYPE_CHECKING

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, DistributedSampler

from viewaug.data.dataset import EpochSampler, ScoringWindows, TrainingClips, loader

if TYPE_CHECKING:  # Its renderer loads Numba, which only pre-training needs.
    from viewaug.data.motion_pairs import MotionPairs


class ClipDataModule(LightningDataModule):
    def __init__(
        self,
        train: "TrainingClips | MotionPairs",
        val: ScoringWindows | None,
        batch_size: int,
        workers: int | None,
    ) -> None:
        super().__init__()
        self.train = train
        self.val = val
        self.batch_size = batch_size
        self.workers = workers

    def train_dataloader(self) -> DataLoader:
        assert self.trainer
        trainer = self.trainer
        sampler = EpochSampler(self.train, trainer.world_size, trainer.global_rank)
        # The sampler adds the epoch to its seed, so neighbouring seeds would share their orders.
        sampler.seed = self.train.seed * 100_003
        # On a resume, workers start before Lightning sets this or updates `current_epoch`.
        sampler.set_epoch(trainer.fit_loop.epoch_progress.current.processed)  # type: ignore[attr-defined]
        return loader(
            self.train,
            self.batch_size,
            self.workers,
            trainer.strategy.root_device,
            sampler=sampler,
            drop_last=len(sampler) > self.batch_size,  # A tiny batch upsets BatchNorm.
        )

    def val_dataloader(self) -> DataLoader | list[DataLoader]:
        assert self.trainer
        if self.val is None:
            return []
        trainer = self.trainer
        sampler: DistributedSampler = DistributedSampler(
            self.val, trainer.world_size, trainer.global_rank, shuffle=False
        )
        device = trainer.strategy.root_device
        return loader(self.val, self.batch_size, self.workers, device, sampler=sampler)
