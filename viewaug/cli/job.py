"""One training job of any method: its run folder, its dashboard, and the method itself."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from hydra.utils import get_method
from omegaconf import DictConfig
from pytorch_lightning.utilities import rank_zero_only

from viewaug.cli.resume import resumed_run, started_run
from viewaug.cli.settings import build, plain
from viewaug.errors import require
from viewaug.runs.folder import CHECKPOINT
from viewaug.terminal import say
from viewaug.training.dashboard import DashboardSettings, open_dashboard

METHODS = {
    "x3d": "viewaug.cli.x3d.train_x3d",
    "pretrain": "viewaug.cli.x3d.pretrain_x3d",
    "rgbd": "viewaug.cli.rgbd.train_rgbd",
    "nktm": "viewaug.cli.rgbd.train_nktm",
    "pose_model": "viewaug.cli.rgbd.train_pose_model",
}


def run_job(cfg: DictConfig, run: Path) -> None:
    require(cfg.method in METHODS, "method", f"one of {', '.join(METHODS)}", cfg.method)
    if rank_zero_only.rank > 0:
        _assist(cfg, run)
        return
    config, settings = plain(cfg), _dashboard_settings(cfg)
    with (
        started_run(run, config, list(HydraConfig.get().overrides.task)) as record,
        open_dashboard(settings, run, record.id, config) as dashboard,
    ):
        get_method(METHODS[cfg.method])(cfg, run, dashboard)
    say(f"The run is in {run}")


def _assist(cfg: DictConfig, run: Path) -> None:
    """Train as one of the further processes of torchrun or Slurm, which keep nothing."""
    require(cfg.method in ("x3d", "pretrain"), "method", "x3d on several processes", cfg.method)
    source = run if isinstance(cfg.resume, bool | None) else resumed_run(str(cfg.resume))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if cfg.resume and (source / CHECKPOINT).exists():
            (scratch / CHECKPOINT).symlink_to(source / CHECKPOINT)
        with open_dashboard(DashboardSettings(mode="disabled"), scratch, "none", {}) as dashboard:
            get_method(METHODS[cfg.method])(cfg, scratch, dashboard)
    with suppress(OSError):
        run.rmdir()  # Hydra made it. Only an empty folder goes.


def _dashboard_settings(cfg: DictConfig) -> DashboardSettings:
    """A sweep's jobs form a group, and each is named by its overrides."""
    settings, hydra = build(DashboardSettings, cfg, "logger"), HydraConfig.get()
    if hydra.mode != RunMode.MULTIRUN:
        return settings
    sweep = "/".join(Path(hydra.sweep.dir).absolute().parts[-2:])
    name = f"{hydra.job.num}: {hydra.job.override_dirname}"[:128]
    return replace(settings, group=settings.group or sweep, name=settings.name or name)
