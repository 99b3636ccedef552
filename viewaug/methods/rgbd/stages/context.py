"""What the stages share: their motions, their cache and their Trainer."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.loggers.logger import DummyLogger
from torch.utils.data import DataLoader

from viewaug.data.cache.store import Cache
from viewaug.devices import best_device, has_bfloat16
from viewaug.errors import UserError
from viewaug.methods.rgbd.settings import RgbdSettings
from viewaug.methods.rgbd.stream import FORMAT
from viewaug.synthetic.library import fingerprint, load_motions
from viewaug.synthetic.motion import Motion
from viewaug.terminal import say
from viewaug.training.context import FitContext
from viewaug.training.trainer import make_trainer

Motions = TypeVar("Motions", list[Motion], torch.Tensor)

HELD_OUT = 0.05
"""The share of the motions on which a stage is scored, and never trained."""
_FROM_THE_USER = ("callbacks", "plugins", "logger", "profiler", "enable_progress_bar")
"""Other options of the Trainer would change a stage, which many runs share."""


@dataclass(frozen=True)
class StageContext:
    settings: RgbdSettings
    cache: Cache
    run: FitContext | None = None
    """None while the cache is only being prepared."""

    def motions(self, count: int) -> list[Motion]:
        return load_motions(self.settings.mocap, count, self.settings.seed)

    def report(self, **facts: float) -> dict[str, Any]:
        """A stage's report: where its motions came from, and these facts."""
        return {"mocap": self.settings.mocap and self.settings.mocap.name, **facts}

    def cached(self, stage: str, key: object, make: Callable[[], Any]) -> Any:
        """The tensors and plain values that `make` gives for these motions, this seed and `key`."""

        def saved() -> bytes:
            say(f"Making the {stage}, once for these settings.")
            torch.manual_seed(self.settings.seed)
            torch.save(make(), file := io.BytesIO())
            return file.getvalue()

        trainer = self.settings.trainer
        numerics = trainer.precision, trainer.deterministic
        whole = FORMAT, stage, fingerprint(self.settings.mocap), self.settings.seed, numerics, key
        return torch.load(io.BytesIO(self.cache.once("rgbd", whole, saved)), weights_only=True)

    def fit(self, module: LightningModule, batches: DataLoader) -> None:
        """One pass over `batches`. Here precision `auto` is bfloat16 on a CPU that has it too."""
        device, chosen = best_device(), self.settings.trainer
        fastest = "bf16-mixed" if has_bfloat16(device) else "32-true"
        given = self.run.options if self.run else {}
        options = {key: given[key] for key in _FROM_THE_USER if key in given} | {
            "default_root_dir": self.run.folder if self.run else self.cache.folder,
            "accelerator": device.type,
            "devices": [device.index] if device.type == "cuda" else 1,
            "max_epochs": 1,
            "precision": fastest if chosen.precision == "auto" else chosen.precision,
            "deterministic": chosen.deterministic,
            "log_every_n_steps": 10,
            "enable_model_summary": False,
        }
        logger = self.run.dashboard.logger if self.run else DummyLogger()
        trainer = make_trainer(options, logger, [])
        trainer.fit(module, batches)
        if trainer.global_step < len(batches):
            raise UserError("A callback ended a stage early. Lower that stage's steps instead.")


def hold_out(items: Motions) -> tuple[Motions, Motions]:
    """Motions, or what was made of each, to train on and to score."""
    count = len(items)
    if count < 2:
        raise UserError(f"At least two usable motions are needed, not {count}. Give more in mocap.")
    cut = count - max(1, round(HELD_OUT * count))
    return items[:cut], items[cut:]
