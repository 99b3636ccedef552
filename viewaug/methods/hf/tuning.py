"""Training the last layers and the head by gradient descent, with or without virtual views."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.data import Dataset

from viewaug.data.cache.cached_clip import CachedClip
from viewaug.data.cache.store import Cache
from viewaug.data.split import Split
from viewaug.methods.hf.descriptor import describe, taps
from viewaug.methods.hf.features import CachedWindows, Features, Tokens
from viewaug.methods.hf.settings import STAGES, HfSettings
from viewaug.methods.hf.view import SHOTS, TokenView, depth_of, scene_of
from viewaug.methods.linear.head import Head
from viewaug.methods.network.datamodule import ClipDataModule
from viewaug.models.towers.loading import load_tower
from viewaug.training.callbacks import KeepBest
from viewaug.training.context import FitContext
from viewaug.training.module import ScheduledModule


class TokenWindows(Dataset[dict[str, Tensor]]):
    """Every window of every clip: its tokens, its label, and perhaps its depth."""

    def __init__(
        self,
        clips: Sequence[CachedWindows],
        classes: list[str],
        seed: int = 0,
        depth: Sequence[CachedClip] = (),
    ) -> None:
        self.clips, self.classes, self.seed, self.depth = clips, classes, seed, depth
        self.windows = [(c, n) for c, clip in enumerate(clips) for n in range(len(clip.times))]

    def __len__(self) -> int:
        return len(self.windows)

    def __getitem__(self, key: int | tuple[int, int]) -> dict[str, Tensor]:
        """Training asks by epoch and index, and validation by index alone."""
        owner, number = self.windows[key[1] if isinstance(key, tuple) else key]
        sample = {name: each[0] for name, each in self.clips[owner].read(number).items()}
        if isinstance(key, tuple):
            sample["label"] = torch.tensor(self.classes.index(self.clips[owner].clip.label))
        for shot in SHOTS if self.depth else ():
            where = (sample[f"{shot}_{part}"].numpy() for part in ("times", "squares"))
            sample[f"{shot}_depth"], sample[f"{shot}_K"] = scene_of(self.depth[owner], *where)
        return sample

    def per_clip(self, scores: np.ndarray) -> np.ndarray:
        """Scores of the first windows (N, classes) -> of their clips."""
        owners = np.array([owner for owner, _ in self.windows[: len(scores)]])
        return np.array([scores[owners == owner].mean(axis=0) for owner in np.unique(owners)])


class Tuning:
    """Where a tower is cut. The layers before `first` run once, into the cache."""

    def __init__(self, features: Features, settings: HfSettings) -> None:
        self.settings, self.tower = settings, load_tower(features.name)
        depth = len(self.tower.layers)
        self.frozen = depth - settings.model.train_layers
        self.turn_at = depth * int(settings.block) // STAGES if settings.turns else depth
        self.first = min(self.frozen, self.turn_at, taps(self.tower)[0])
        self.tokens = Tokens(
            features.name, features.precision, features.seconds, features.boxes, self.first
        )

    def datasets(self, split: Split, cache: Cache) -> tuple[Any, Any]:
        """Of the training and the validation clips."""
        whole = [replace(clip, box=None) for clip in split.train]
        depth = cache.get(product, whole) if (product := depth_of(self.settings)) else ()
        tokens = cache.get(self.tokens, split.train + split.val)
        train, val = tokens[: len(split.train)], tokens[len(split.train) :]
        return (
            TokenWindows(train, split.classes, self.settings.seed, depth),
            TokenWindows(val, split.classes) if val else None,
        )

    def train(self, head: Head, split: Split, context: FitContext) -> dict[str, Tensor]:
        """Change `head` in place, and return the trained weights, by their names in the tower."""
        settings, keeper = self.settings, KeepBest(split.classes)
        counts = np.bincount([split.classes.index(clip.label) for clip in split.train])
        module = TuningModule(self, head, counts)
        datasets = self.datasets(split, context.cache)
        data = ClipDataModule(*datasets, settings.batch_size, settings.workers)
        context.fit(context.trainer([keeper]), module, data)
        keeper.restore(module, context.checkpoint)
        module.cpu()
        return {name: p.detach() for name, p in self.tower.named_parameters() if p.requires_grad}


class TuningModule(ScheduledModule):
    """It holds only what it trains, so a checkpoint has no copy of the frozen layers."""

    def __init__(self, tuning: Tuning, head: Head, counts: np.ndarray) -> None:
        settings, tower = tuning.settings, tuning.tower
        super().__init__(settings.optim, settings.seed)
        self.tuning, self.head = tuning, head
        layers: Any = tower.layers[tuning.frozen :].requires_grad_(True)
        layers.lr_scale = settings.model.lr_scale
        self.layers = layers
        self.view = TokenView(tower, tuning.turn_at, settings) if settings.turns else None
        self.views = settings.views if settings.turns else 0
        self.balance = torch.tensor(1 / counts, dtype=torch.float32)

    def on_fit_start(self) -> None:
        self.tuning.tower.to(self.device)

    def forward(self, batch: dict[str, Tensor], turned: bool = False) -> Tensor:
        def between(layer: int, shot: str, tokens: Tensor) -> Tensor:
            if self.view and turned and layer == self.tuning.turn_at:
                return self.view(tokens, batch.get(f"{shot}_depth"), batch.get(f"{shot}_K"))
            return tokens

        found = batch["found"]
        close, wide = batch["close"].float(), batch["wide"].float() if found.any() else None
        return self.head(
            describe(self.tuning.tower, close, wide, self.tuning.first, found, between)
        )

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        logits = torch.cat([self(batch, turned=copy > 0) for copy in range(1 + self.views)])
        labels = batch["label"].repeat(1 + self.views)
        smoothing, balance = self.optim.label_smoothing, self.balance.to(logits)
        loss = cross_entropy(logits, labels, balance, label_smoothing=smoothing)
        curves = {"train/loss": loss, "train/accuracy": (logits.argmax(1) == labels).float().mean()}
        self.log_dict(curves, on_step=False, on_epoch=True, batch_size=len(labels))
        return loss

    def validation_step(self, batch: dict[str, Tensor]) -> Tensor:
        return self(batch).float().softmax(1)
