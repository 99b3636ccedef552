"""From the config to a run of Liu's RGB-D method, or of one of its stages."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from omegaconf import DictConfig
from pytorch_lightning.loggers.logger import DummyLogger

from viewaug.cli.dataset import load_split
from viewaug.cli.settings import build, cache_dir, plain
from viewaug.errors import UserError, require
from viewaug.rgbd.recognizer import STREAMS
from viewaug.rgbd.stream import Stream
from viewaug.rgbd.trajectories import TrajectorySettings
from viewaug.runs.folder import save_model
from viewaug.training.dashboard import Dashboard
from viewaug.training.outcome import record_test
from viewaug.training.rgbd.features import Features
from viewaug.training.rgbd.nktm import NktmSettings
from viewaug.training.rgbd.pipeline import (
    ClassifierSettings,
    fit_recognizer,
    require_memory,
    rgb_stream,
    score_clips,
)
from viewaug.training.rgbd.pose import PoseSettings, depth_stream
from viewaug.training.rgbd.report import record_stages
from viewaug.training.rgbd.vocabulary import CodebookSettings
from viewaug.training.rgbd.workshop import Workshop

_STREAM_OF_STAGE = {"nktm": "rgb", "pose_model": "depth"}


def train_rgbd(cfg: DictConfig, run: Path, dashboard: Dashboard) -> None:
    # What can be refused comes before the stages, which may take hours.
    workshop = _workshop(cfg, dashboard)
    makers, settings = _stream_makers(cfg, workshop), build(ClassifierSettings, cfg, "classifier")
    split = load_split(cfg, run)
    require_memory(len(split.train))

    streams = {name: make() for name, make in makers.items()}
    recognizer = fit_recognizer(split, streams, settings, workshop)
    save_model(run, "rgbd", recognizer.state())
    scores = score_clips(recognizer, split.test, workshop.cache_dir)
    record_stages(run, streams, workshop.mocap)
    record_test(run, split, scores, dashboard)


def _train_stage(cfg: DictConfig, run: Path, dashboard: Dashboard) -> None:
    """The one stage that `method` names. It reads no dataset."""
    workshop = _workshop(cfg, dashboard)
    streams = {name: make() for name, make in _stream_makers(cfg, workshop).items()}
    save_model(run, cfg.method, {"streams": {name: s.state() for name, s in streams.items()}})
    record_stages(run, streams, workshop.mocap)


train_nktm = train_pose_model = _train_stage


def prepare_rgbd(cfg: DictConfig, folder: Path) -> None:
    workshop = _workshop(cfg, None)
    makers = _stream_makers(cfg, workshop)
    split = load_split(cfg, folder) if cfg.method == "rgbd" else None
    streams = {name: make() for name, make in makers.items()}
    if split:
        Features(split.train + split.test, streams, workshop.cache_dir)


def _workshop(cfg: DictConfig, dashboard: Dashboard | None) -> Workshop:
    if "streams" not in cfg:
        raise UserError(f"method={cfg.method} needs its settings. Add +rgbd=default.")
    require(cfg.trainer.devices == 1, "trainer.devices", "1 for this method", cfg.trainer.devices)
    return Workshop(
        cache_dir=cache_dir(cfg),
        mocap=None if cfg.mocap is None else Path(str(cfg.mocap)).expanduser().absolute(),
        seed=cfg.seed,
        accelerator=cfg.trainer.accelerator,
        workers=cfg.workers,
        logger=dashboard.logger if dashboard else DummyLogger(),
    )


def _stream_makers(cfg: DictConfig, workshop: Workshop) -> dict[str, Callable[[], Stream]]:
    """Check the settings of the streams that are wanted. Calling a maker trains its stages."""
    wanted = plain(cfg.streams) if cfg.method == "rgbd" else [_STREAM_OF_STAGE[cfg.method]]
    known = isinstance(wanted, list) and all(name in list(STREAMS) for name in wanted)
    require(known and bool(wanted), "streams", "[rgb,depth], [rgb] or [depth]", wanted)

    makers: dict[str, Callable[[], Stream]] = {}
    if "depth" in wanted:
        makers["depth"] = partial(depth_stream, build(PoseSettings, cfg, "pose_model"), workshop)
    if "rgb" in wanted:
        makers["rgb"] = partial(
            rgb_stream,
            build(TrajectorySettings, cfg, "trajectories"),
            build(CodebookSettings, cfg, "codebook"),
            build(NktmSettings, cfg, "nktm"),
            workshop,
        )
    return makers
