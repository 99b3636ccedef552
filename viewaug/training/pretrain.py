"""Pre-training on motion rendered from every angle: Liu's idea, applied to X3D."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, l1_loss, normalize

from viewaug.data.motion_pairs import MotionPairs
from viewaug.errors import require_count
from viewaug.models.split import SplitNetwork
from viewaug.runs.folder import CHECKPOINT, METRICS, save_model, write_json
from viewaug.synthetic.motion import Joint
from viewaug.terminal import say
from viewaug.training.callbacks import SaveEachEpoch
from viewaug.training.dashboard import Dashboard
from viewaug.training.datamodule import ClipDataModule
from viewaug.training.fit import Plan
from viewaug.training.module import ActionModule
from viewaug.training.trainer import make_trainer

EMBEDDING = 128
TEMPERATURE = 0.1
POSE_WEIGHT = 30
"""Per metre of error, which makes both losses of a size."""


class PretrainingModule(ActionModule):
    """Two views of a motion must find each other in the batch, and each must give its 3D poses."""

    def add_pose_head(self) -> None:
        with torch.no_grad():
            width = self.network.eval().features(torch.zeros(1, 3, 2, 32, 32)).shape[1]
        self.network.train()
        self.pose_head = nn.Sequential(
            nn.Linear(width, 256), nn.SiLU(), nn.Linear(256, 3 * len(Joint))
        )

    def training_step(self, batch: dict[str, Tensor]) -> Tensor:
        video, *_ = self.inputs({"frames": batch["frames"].flatten(0, 1)})
        features = self.network.features(video)
        poses = self.pose_head(features.mean((3, 4)).mT)
        pose_error = l1_loss(poses, batch["pose"].flatten(2).repeat_interleave(2, 0))

        embeddings = normalize(self.network.classify(features))
        own = torch.arange(len(embeddings), device=self.device)
        similarity = (embeddings @ embeddings.T / TEMPERATURE).masked_fill(
            own == own[:, None], -1e4
        )
        partner = own ^ 1
        loss = cross_entropy(similarity, partner) + POSE_WEIGHT * pose_error

        curves = {
            "train/loss": loss,
            "train/pose_error": pose_error,
            "train/partner_found": (similarity.argmax(1) == partner).float().mean(),
        }
        self.log_dict(curves, on_step=False, on_epoch=True, batch_size=len(own), sync_dist=True)
        return loss


def pretrain(plan: Plan, motions: int, run: Path, dashboard: Dashboard) -> None:
    """Each epoch draws `motions` new ones. The run then serves as `model.weights`."""
    require_count("motions", motions, least=2)
    checkpoint = run / CHECKPOINT
    torch.manual_seed(plan.seed)
    backbone = plan.backbone.build(EMBEDDING, plan.feed.format.size, load=not checkpoint.exists())
    network = SplitNetwork(backbone, motion=plan.motion)
    module = PretrainingModule(network, plan.optim, plan.feed.augment.colour, plan.seed)
    module.add_pose_head()
    trainer = make_trainer(plan.trainer, dashboard.logger, [SaveEachEpoch(checkpoint)])
    pairs = MotionPairs(motions, plan.feed.format, plan.seed)
    data = ClipDataModule(pairs, None, plan.batch_size, plan.workers)
    trainer.fit(module, data, ckpt_path=checkpoint if checkpoint.exists() else None)
    if trainer.is_global_zero:
        save_model(run, "pretrain", {"weights": network.cpu().state_dict()})
        write_json(run / METRICS, {k: float(v) for k, v in trainer.callback_metrics.items()})
        say(f"Start a run from these weights with model.weights={run}")
