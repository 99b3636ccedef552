"""The LightningModule that trains a split network on real and virtual views."""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from viewaug.config.settings import Settings
from viewaug.data.transforms import jitter_colour, to_video
from viewaug.models.split import SplitNetwork
from viewaug.training.mirror import MirrorTargets
from viewaug.training.module import ScheduledModule


class ActionModule(ScheduledModule):
    def __init__(
        self, network: SplitNetwork, settings: Settings, mirror: MirrorTargets | None = None
    ) -> None:
        super().__init__(settings.optim, settings.seed)
        self.network = network
        self.jitter = settings.augment.colour
        self.mirror = mirror

    @torch.autocast("cpu", enabled=False)  # The kernel that paints motion takes float32.
    def inputs(self, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """The network's arguments for a training batch, on its device."""
        batch = {name: tensor.to(self.device) for name, tensor in batch.items()}
        video = jitter_colour(to_video(batch["frames"]), self.jitter)
        return video, batch.get("depth"), batch.get("K")

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        logits = self.network(*self.inputs(batch))
        real, virtual = self.network.targets(batch["label"])
        targets = labels = torch.cat([real, virtual])
        if self.mirror:
            targets = self.mirror(
                logits, labels, torch.cat(self.network.targets(batch["mirrored"]))
            )
            labels = targets.argmax(1)
        loss = cross_entropy(logits, targets, label_smoothing=self.optim.label_smoothing)

        right = (logits.argmax(1) == labels).float().split([len(real), len(virtual)])
        accuracies = zip(("train/accuracy", "train/virtual_accuracy"), right, strict=True)
        curves = {"train/loss": loss} | {name: r.mean() for name, r in accuracies if len(r)}
        self.log_dict(curves, on_step=False, on_epoch=True, batch_size=len(labels), sync_dist=True)
        return loss

    def validation_step(self, frames: Tensor) -> Tensor:
        """uint8 windows (B, T, H, W, 3) -> probabilities (B, classes)."""
        return self.network(to_video(frames)).float().softmax(1)
