"""Whole training steps on a GPU, with the loader, the virtual view and Lightning.

The peer is the same job with `model.fast=false`. The note gives the share of the time in which
the GPU is running a kernel.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback
from torch.profiler import ProfilerActivity, profile

import viewaug
from benchmarks.harness import Row

JOBS = (("x3d_m", "paper", 16), ("x3d_s", "paper", 5), ("x3d_tiny", "robust", 16))
WARM_UP, TIMED, PROFILED = 8, 48, 4
"""Steps. The timed ones outnumber the batches that the loader holds ready."""


def rows(data: Path | None) -> Iterator[Row]:
    for model, recipe, batch in JOBS if torch.cuda.is_available() else ():
        ours, plain = (measure(model, recipe, batch, fast) for fast in (True, False))
        title = f"Step of {model}, recipe={recipe}, batch {batch}, {torch.cuda.get_device_name()}"
        note = f"GPU busy {ours.busy / ours.seconds:.0%} against {plain.busy / plain.seconds:.0%}"
        yield Row(title, 1e3 * ours.seconds, "model.fast=false", 1e3 * plain.seconds, "ms", note)


class Measured(Exception):
    pass


class Stopwatch(Callback):
    """`seconds` for a step, and of those the GPU's `busy` ones, from a few steps afterwards."""

    def setup(self, trainer: Any, *_: Any, **__: Any) -> None:
        """A few rendered clips are repeated, so that every step falls in one epoch."""
        clips = trainer.datamodule.train
        clips.owners = clips.owners.repeat(1000)

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        step = trainer.global_step - WARM_UP
        if step in (0, TIMED, TIMED + PROFILED):
            torch.cuda.synchronize()
        if step == 0:
            self.began = time.perf_counter()
        elif step == TIMED:
            self.seconds = (time.perf_counter() - self.began) / TIMED
            self.profile = profile(activities=[ProfilerActivity.CUDA])
            self.profile.start()
        elif step == TIMED + PROFILED:
            self.profile.stop()
            kernels = (each for each in self.profile.key_averages() if "HtoD" not in each.key)
            self.busy = sum(each.device_time_total for each in kernels) / 1e6 / PROFILED
            raise Measured


def measure(model: str, recipe: str, batch: int, fast: bool, **settings: Any) -> Stopwatch:
    watch = Stopwatch()
    with tempfile.TemporaryDirectory() as run, suppress(Measured):
        viewaug.train(
            {"name": "synthetic", "size": 256, "subjects": 4, "takes": 1},
            run,
            model=model,
            recipe=recipe,
            batch_size=batch,
            logger=None,
            callbacks=[watch, *settings.pop("callbacks", ())],
            **{"model.weights": None, "model.fast": fast} | settings,
        )
    return watch
