"""What each of a run's many trainings is given of its one context."""

import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from pytorch_lightning.callbacks import Timer
from pytorch_lightning.loggers.logger import DummyLogger

from viewaug.evaluation.dashboard import Dashboard
from viewaug.training.context import FitContext


class _Unwatched(Dashboard):
    def __init__(self) -> None:
        self.logger = DummyLogger()  # type: ignore[assignment]

    def show_picture(self, path: Path) -> None:
        pass


def remaining(context: FitContext, began: float) -> FitContext:
    """With what is left of `trainer.max_time` since the `time.monotonic` of `began`."""
    if (limit := Timer(context.options.get("max_time")).time_remaining()) is None:
        return context
    left = timedelta(seconds=max(limit - (time.monotonic() - began), 1e-3))
    return replace(context, options=context.options | {"max_time": left})


def aside(context: FitContext, part: str) -> FitContext:
    """For all but the main training, which the user's callbacks, loggers and processes follow.

    They keep state from one training to the next, and a dashboard has one curve of each name.
    """
    devices = context.options.get("devices")
    alone = {
        "devices": devices[:1] if isinstance(devices, list) else 1,
        "num_nodes": 1,
        "strategy": "auto",
        "sync_batchnorm": False,
        **{key: [] for key in ("callbacks", "plugins", "logger")},
    }
    return replace(context, dashboard=_Unwatched(), options=context.options | alone, part=part)
