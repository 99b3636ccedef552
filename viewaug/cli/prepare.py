"""`viewaug prepare`: fill the caches that training would, without training."""

from functools import partial
from pathlib import Path

from omegaconf import DictConfig

from viewaug.cli.launch import launch, outside_runs
from viewaug.errors import UserError
from viewaug.terminal import say


def main(arguments: list[str]) -> None:
    launch(outside_runs(prepare), arguments)


def prepare(cfg: DictConfig, folder: Path) -> None:
    from viewaug.cli.dataset import minding_damage
    from viewaug.cli.settings import cache_dir

    if cfg.method == "pretrain":
        raise UserError("Pre-training renders its clips as it goes, and has no cache to prepare.")
    minding_damage(cfg, partial(_fill, cfg, folder))
    say(f"The caches in {cache_dir(cfg)} are ready.")


def _fill(cfg: DictConfig, folder: Path) -> None:
    from viewaug.cli.dataset import load_split
    from viewaug.cli.settings import backbone, feed, virtual_view

    if cfg.method == "x3d":
        backbone(cfg)  # A misspelt model is refused before hours of work.
        source, split = feed(cfg, with_depth=virtual_view(cfg).needs_depth), load_split(cfg, folder)
        source.training(split.train, split.classes, cfg.seed)
        source.scoring(split.val + split.test)
    else:
        from viewaug.cli.rgbd import prepare_rgbd

        prepare_rgbd(cfg, folder)
