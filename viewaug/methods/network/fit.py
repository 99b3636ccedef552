"""Training a split network on real and virtual views."""

from collections.abc import Iterator
from pathlib import Path

import torch

from viewaug.config.settings import Settings
from viewaug.data.dataset import TrainingClips, loader
from viewaug.data.split import Split
from viewaug.kernels.gpu.graphs import release_graphs
from viewaug.methods.network.batchnorm import recalibrate
from viewaug.methods.network.datamodule import ClipDataModule
from viewaug.methods.network.layout import tune_layout
from viewaug.methods.network.module import ActionModule
from viewaug.methods.network.parts import pipeline_of
from viewaug.methods.network.preview import draw_sample
from viewaug.methods.network.settings import NetworkSettings
from viewaug.models.split import SplitNetwork
from viewaug.terminal import progress
from viewaug.training.callbacks import KeepBest
from viewaug.training.context import FitContext
from viewaug.training.mirror import MirrorTargets

CALIBRATION_CLIPS = 512


def fit(
    network: SplitNetwork,
    settings: NetworkSettings,
    split: Split,
    context: FitContext,
    picture: Path,
) -> list[list[str]]:
    """Train `network` in place. Return the pairs of classes that mirroring swaps."""
    # What can be refused comes before the caches, which may take hours to fill.
    network.require_logits(len(split.classes), settings.clip.frames, settings.clip.size)
    mirror = MirrorTargets.of(split.classes, settings.augment)
    module = ActionModule(network, settings, mirror)
    keeper = KeepBest(split.classes)
    trainer = context.trainer([keeper])

    pipeline = pipeline_of(settings, context.cache)
    train = pipeline.training(split.train, split.classes, settings.seed)
    val = pipeline.scoring(split.val) if split.val else None
    context.cache.get(pipeline.frames, split.test)
    if network.placement and trainer.is_global_zero:
        draw_sample(train, 0, network, split.train[0].label, picture)
        context.dashboard.show_picture(picture)

    tune_layout(network, settings, context)
    context.fit(trainer, module, ClipDataModule(train, val, settings.batch_size, settings.workers))
    release_graphs()
    if val:
        keeper.restore(module, context.checkpoint)
    # One process goes on, so the result does not depend on how many trained.
    module.to(device := trainer.strategy.root_device)
    if settings.recalibrate:
        recalibrate(network, map(module.inputs, _calibration_batches(settings, train, device)))
    return mirror.pairs() if mirror else []


def _calibration_batches(
    settings: Settings, train: TrainingClips, device: torch.device
) -> Iterator[dict[str, torch.Tensor]]:
    """Whole batches of random training clips, the same ones on every call."""
    torch.manual_seed(settings.seed)
    keys = [(0, index) for index in torch.randperm(len(train))[:CALIBRATION_CLIPS].tolist()]
    size = min(settings.batch_size, len(keys))
    batches = loader(train, size, settings.workers, device, sampler=keys, drop_last=True)
    yield from progress(batches, "Measuring BatchNorm")
