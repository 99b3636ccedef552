"""Training any method into a run folder, and scoring it."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pytorch_lightning.utilities import rank_zero_only

from viewaug.config.request import Request
from viewaug.config.settings import Settings
from viewaug.config.training import LoggerSettings
from viewaug.data.cache.store import Cache
from viewaug.data.cache.together import fill_together
from viewaug.errors import StoppedEarly, UserError
from viewaug.evaluation.dashboard import Dashboard, open_dashboard
from viewaug.evaluation.outcome import record_test
from viewaug.events.background import without_background
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.event_test import found_events
from viewaug.jobs.fitting import fit_for_events
from viewaug.jobs.machine import on_machine
from viewaug.jobs.predict import score_named
from viewaug.jobs.profiling import recogniser_of, write_profile
from viewaug.jobs.resume import continued_run, continued_settings, is_unchanged, recorded_overrides
from viewaug.jobs.settings import config_of, resolve
from viewaug.methods.contract import Scoring
from viewaug.methods.registry import find_method
from viewaug.runs.folder import (
    METRICS,
    RECORD,
    SPLIT,
    RunRecord,
    checkpoints,
    is_finished,
    write_json,
)
from viewaug.runs.model import save_model
from viewaug.runs.start import started_run
from viewaug.terminal import say
from viewaug.training.context import FitContext, NotRankZero
from viewaug.training.options import describe, trainer_options
from viewaug.training.processes import process_count, require_processes
from viewaug.training.trainer import explained


def train(
    request: Request,
    run: Path,
    objects: Mapping[str, Any] | None = None,
    sweep: tuple[str, str] | None = None,
) -> None:
    """Make `run` a finished run.

    Args:
        objects: Arguments of Lightning's Trainer that no config can hold, such as callbacks.
        sweep: The W&B group and name of a sweep's job.
    """
    if source := continued_run(request, run):
        settings, record = continued_settings(source, request)
    else:
        settings = resolve(request.values)
        record = RunRecord(recorded_overrides(request))
    method, config = find_method(settings.method), config_of(settings)
    options = trainer_options(settings.trainer, objects or {}, settings.gains_from_bfloat16)
    if _is_shared(options) and not method.distributed:
        raise UserError(f"method={settings.method} trains on one device. Set trainer.devices=1.")
    require_processes(options)
    if source == run and is_finished(run) and not objects and is_unchanged(run, config):
        say(f"The run in {run} has finished. To train it further, raise trainer.max_epochs.")
        return
    if rank_zero_only.rank > 0:  # type: ignore[attr-defined]
        _assist(settings, options, source)
        return

    say(describe(settings.trainer, options))
    logger = settings.logger
    if getattr(settings.trainer, "logger", None) is False:  # Lightning's way to ask for none.
        logger = replace(logger, mode="disabled")
    if sweep:
        logger = replace(logger, group=logger.group or sweep[0], name=logger.name or sweep[1])
    with (
        _told_how_to_continue(run),
        started_run(run, source, record, config, method.files),
        open_dashboard(logger, run, record.id, config) as dashboard,
    ):
        _fit_and_test(settings, options, run, dashboard)
    say(f"The run is in {run}")


def _fit_and_test(
    settings: Settings, options: dict[str, Any], run: Path, dashboard: Dashboard
) -> None:
    method, dataset = find_method(settings.method), Dataset(settings, settings.sources, run)
    alone = not _is_shared(options)

    def attempt(cache: Cache) -> None:
        products = method.products(settings)  # A missing model is refused before any long work.
        split = dataset.load()
        background = dataset.background(split).chosen(cache, "rgb" in settings.sources)
        fill_together(cache, products, split.train + background + split.val + split.test)
        context = FitContext(run, cache, dashboard, options)
        with explained():
            model, profile = fit_for_events(method, settings, split, background, context, alone)
        scoring = Scoring(cache, settings.batch_size, settings.workers)
        scores = score_named(model, split.test, scoring) if split.test else np.empty((0, 0))
        if not np.isfinite(scores).all():
            raise UserError("Training diverged: the model's scores are not finite. Lower optim.lr.")
        streams = model.score_streams(split.test, scoring) if split.test else {}
        streams = {name: without_background(own, model.classes) for name, own in streams.items()}
        save_model(run, settings.method, model.state())
        if settings.sources:
            write_profile(run, profile)
            events = found_events(lambda: recogniser_of(model, profile, run), dataset, split)
            record_test(run, split, scores, dashboard, model.summary(), streams, events)
        else:
            write_json(run / METRICS, model.summary())

    with on_machine(settings.trainer):
        dataset.retry_after_damage(attempt)


def _is_shared(options: dict[str, Any]) -> bool:
    """Whether several processes train."""
    return rank_zero_only.rank > 0 or process_count(options) > 1  # type: ignore[attr-defined]


def _assist(settings: Settings, options: dict[str, Any], source: Path | None) -> None:
    """Train as one of the further processes of torchrun or Slurm, which keep nothing."""
    with TemporaryDirectory() as name, suppress(NotRankZero):
        scratch = Path(name)
        for path in [*checkpoints(source), source / SPLIT] if source else []:
            (scratch / path.name).symlink_to(path)
        with open_dashboard(LoggerSettings(mode="disabled"), scratch, "none", {}) as dashboard:
            _fit_and_test(settings, options, scratch, dashboard)


@contextmanager
def _told_how_to_continue(run: Path) -> Iterator[None]:
    advice = f"Continue with: viewaug train {shlex.quote(f'resume={run}')}"
    try:
        yield
    except StoppedEarly as stop:
        raise StoppedEarly(f"{stop} {advice}") from None
    except (KeyboardInterrupt, SystemExit, OSError):
        if (run / RECORD).exists() and not is_finished(run):
            say(f"Stopped. {advice}")
        raise
