"""One W&B run per job: offline unless the user is logged in, and with no footage unless asked."""

import os
import shlex
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal
from unittest.mock import patch
from urllib.parse import quote

import pandas as pd
import requests
import wandb
from pytorch_lightning.loggers import WandbLogger

from viewaug.config.training import LoggerSettings
from viewaug.evaluation.camera_table import camera_table, class_table
from viewaug.evaluation.intervals import METRICS
from viewaug.evaluation.metrics import SIDES, Figures, Metrics, kind_of, with_few_classes
from viewaug.evaluation.timelines import FIGURES, events_by_camera
from viewaug.terminal import say

Mode = Literal["online", "offline", "disabled", "shared"]
_PATIENCE = 5
"""Seconds for the server to answer. W&B itself would wait 90, and then fail."""


class Dashboard:
    def __init__(self, run: Any, pictures: bool) -> None:
        self.run = run
        self.pictures = pictures
        # A spawned process cannot join a disabled run, and starts one in the logger's own mode.
        self.logger = WandbLogger(experiment=run, mode=run.settings.mode)

    def show_picture(self, path: Path) -> None:
        if self.pictures:
            self.run.log({path.stem: wandb.Image(str(path))})

    def show_results(
        self, metrics: Metrics, seen_views: Collection[str], predicted: pd.DataFrame
    ) -> None:
        """The scores as summary values and as tables, and a confusion matrix for each camera."""
        if self.run.disabled:
            return
        pooled = {"seen": metrics["seen"], "unseen": metrics["unseen"]}
        groups = pooled | {_key(view): scores for view, scores in metrics["views"].items()}
        results: dict[str, Any] = {
            f"test/{group}/{name}": value
            for group, scores in groups.items()
            if scores
            for name, value in _summary(scores, by_class=group in pooled).items()
        }
        results["cameras"] = wandb.Table(dataframe=camera_table(metrics, seen_views))
        results["classes"] = wandb.Table(dataframe=class_table(metrics, seen_views))
        for view, rows in predicted.groupby("view"):
            title = f"Camera {view}, {kind_of(rows)}"
            results[f"confusion/{_key(str(view))}"] = _confusion_chart(rows, title)
        self.run.log(results)

    def show_events(
        self, scores: dict[str, Any], seen_views: Collection[str], events: pd.DataFrame
    ) -> None:
        """The scores as summary values and as a table, and the timelines, which show no footage."""
        if self.run.disabled:
            return
        from viewaug.evaluation.timeline_plot import draw_timelines

        groups = {side: scores[side] for side in SIDES if scores[side]}
        groups |= {_key(view): own for view, own in scores["views"].items()}
        results = {
            f"test/{g}/events/{name}": own[name] for g, own in groups.items() for name in FIGURES
        }
        results["events"] = wandb.Table(dataframe=events_by_camera(scores, seen_views))
        results["timelines"] = wandb.Image(draw_timelines(events))
        self.run.log(results)


def _summary(scores: Figures, by_class: bool) -> dict[str, Any]:
    own: dict[str, Any] = dict(scores)
    interval = scores["interval"]
    values = {name: own[name] for name in ("kind", "clips", *METRICS)}
    values |= {"interval_over": interval["over"], "interval_count": interval["count"]}
    for name in METRICS:
        values[f"{name}_low"], values[f"{name}_high"] = interval[name]
    for label, score in scores["classes"].items() if by_class else ():
        values |= {f"{n}/{quote(label, safe=' ')}": score[n] for n in ("recall", "precision")}
    return values


def _key(view: str) -> str:
    """W&B makes file names of keys, so a camera's name must not hold a path."""
    return f"camera_{quote(view, safe='')}"


def _confusion_chart(predictions: pd.DataFrame, title: str) -> Any:
    pairs, classes = with_few_classes(predictions)
    truth, guess = (pairs[key].map(classes.index).tolist() for key in pairs)
    return wandb.plot.confusion_matrix(y_true=truth, preds=guess, class_names=classes, title=title)


@contextmanager
def open_dashboard(
    settings: LoggerSettings, folder: Path, run_id: str, config: dict[str, Any]
) -> Iterator[Dashboard]:
    """Start a W&B run inside `folder`, and close it however the job ends."""
    # Tables are staged under WANDB_DATA_DIR, and an offline run cannot be synced without them.
    with patch.dict(
        os.environ, WANDB_DATA_DIR=str(folder / "wandb"), WANDB_ERROR_REPORTING="false"
    ):
        mode = settings.mode or _default_mode()
        if mode == "online" and not _answers(server := wandb.setup().settings.base_url):
            mode, logs = "offline", shlex.quote(str(folder / "wandb"))
            say(
                f"W&B does not answer at {server}, so the run is logged offline. "
                f"Upload it from a machine with a network: wandb sync {logs}/offline-*"
            )
        run = wandb.init(
            project=settings.project,
            entity=settings.entity,
            group=settings.group,
            name=settings.name,
            id=run_id,
            dir=folder,
            mode=mode,
            resume="allow" if mode == "online" else None,
            config=config,
            settings=wandb.Settings(console="off", silent=mode != "online", symlink=False),
        )
        exit_code = 1
        try:  # Not `with run`, which prints a traceback for bad input too.
            run.define_metric("*", step_metric="trainer/global_step")
            yield Dashboard(run, settings.pictures)
            exit_code = 0
        finally:
            run.finish(exit_code)
            wandb.teardown()  # The next job's service must see that job's environment.


def _answers(server: str) -> bool:
    try:
        return requests.head(server, timeout=_PATIENCE).status_code < 500
    except requests.RequestException as error:
        return isinstance(error, requests.exceptions.SSLError)  # W&B has its own certificates.


def _default_mode() -> Mode:
    chosen = wandb.Settings().mode
    return chosen if chosen == "disabled" or wandb.login(prompt=False, verify=False) else "offline"
