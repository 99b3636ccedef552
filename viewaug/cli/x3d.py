"""From the config to a training run of Geara's method."""

from pathlib import Path

from omegaconf import DictConfig

from viewaug.cli.dataset import load_split
from viewaug.cli.settings import build, feed, plain, virtual_view
from viewaug.models.backbone import Backbone
from viewaug.training.dashboard import Dashboard
from viewaug.training.fit import Plan, fit
from viewaug.training.optimiser import OptimSettings


def train_x3d(cfg: DictConfig, run: Path, dashboard: Dashboard) -> None:
    view = virtual_view(cfg)
    plan = Plan(
        backbone=build(Backbone, cfg, "model"),
        view=view,
        block=cfg.block,
        feed=feed(cfg, with_depth=view.rotates),
        optim=build(OptimSettings, cfg, "optim"),
        trainer=plain(cfg.trainer),
        batch_size=cfg.batch_size,
        workers=cfg.workers,
        seed=cfg.seed,
    )
    fit(plan, load_split(cfg, run), run, dashboard)
