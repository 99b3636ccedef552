"""The Python API does what the commands do, and leaves its caller's process as it found it."""

import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from hydra.core.global_hydra import GlobalHydra
from pytorch_lightning import Callback
from pytorch_lightning.loggers import CSVLogger
from pytorch_lightning.plugins import Precision

import viewaug
from tests.commands import KEYWORDS, assert_same_weights, metrics, train
from tests.data import fakes
from viewaug.data.split import read_table


def test_python_and_the_command_line_give_identical_predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handlers = [signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM)]
    first, second = (viewaug.train(**KEYWORDS, max_angle=30) for _ in range(2))
    assert Path.cwd() == tmp_path and not GlobalHydra.instance().is_initialized()
    assert handlers == [signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM)]

    typed = train(tmp_path / "typed", "max_angle=30")
    for run in (first, second):
        assert_same_weights(run.folder, typed)
        assert run.metrics == metrics(typed)
        assert read_table(run.folder / "predictions.csv").equals(
            read_table(typed / "predictions.csv")
        )
    assert viewaug.evaluate(first) == first.metrics


@pytest.mark.parametrize("layout", ["dahlia", "folders"])
def test_data_may_be_a_path(layout, tmp_path):
    tmp_path /= "${home} a\\${b"  # Text is never an interpolation.
    root = tmp_path / "José's clips (2), [new]"
    getattr(fakes, layout)(root)
    data, view = (root / "manifest.csv", 1) if layout == "dahlia" else (str(root), "hall")
    settings = KEYWORDS | {"data": data, "protocol": {"train_views": [view]}, "resume": True}
    settings["cache_dir"] = tmp_path / "cache"
    run = viewaug.train(**settings, output=tmp_path / "run", model="toy", recipe="baseline")
    assert viewaug.load(run).classes == run.classes and (tmp_path / "cache").is_dir()
    assert viewaug.evaluate(run, data, tmp_path / "scores") == run.metrics


def test_frames_in_memory_score_as_their_file_does(run):
    opened, video = viewaug.load(run), read_table(run / "predictions.csv")["video"][0]
    frames, expected = viewaug.read_video(video), opened.predict(video)
    for given in (frames, frames.numpy(), frames.numpy()[::-1].copy()[::-1]):
        prediction = opened.predict(given, fps=12)
        assert prediction.video is None and prediction.scores == pytest.approx(expected.scores)


@pytest.mark.parametrize(
    ("frames", "fps", "message"),
    [
        (np.zeros((4, 32, 32, 3), np.uint8), None, "fps=25"),
        (np.zeros((4, 32, 32, 3), np.uint8), 0, "fps must be"),
        (np.zeros((4, 32, 32, 3)), 25, "not float64"),
        (np.zeros((0, 32, 32, 3), np.uint8), 25, r"\(0, 32, 32, 3\)"),
        (torch.zeros(4, 3, 32, 32, dtype=torch.uint8), 25, r"\(4, 3, 32, 32\)"),
        ([np.zeros((32, 32, 3), np.uint8)], 25, "Stack frames"),
    ],
)
def test_frames_of_another_form_are_refused(run, frames, fps, message):
    with pytest.raises(viewaug.UserError, match=message):
        viewaug.load(run).predict(frames, fps=fps)


class Marker(Callback):
    def __init__(self, path):
        self.path = Path(path)

    def on_train_end(self, trainer, module):
        self.path.write_text(type(trainer.precision_plugin).__name__)


class OwnPrecision(Precision):
    pass


def test_callbacks_plugins_and_loggers_run(tmp_path):
    typed = {"_target_": f"{__name__}.Marker", "path": tmp_path / "typed"}
    viewaug.train(
        **KEYWORDS | {"logger": CSVLogger(tmp_path / "logs")},
        **{"trainer.callbacks": [typed]},
        model="toy",
        recipe="baseline",
        output=tmp_path / "run",
        callbacks=[Marker(tmp_path / "given")],
        plugins=[OwnPrecision()],
    )
    assert (tmp_path / "given").read_text() == (tmp_path / "typed").read_text() == "OwnPrecision"
    assert "train/loss" in next(tmp_path.rglob("metrics.csv")).read_text()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"max_angel": 30}, "nearest is max_angle"),
        ({"trainer": {"max_epoch": 3}}, "nearest is trainer.max_epochs"),
        ({"trainer": {"accelerator": "abacus"}}, "abacus"),
        ({"model": "x3d_huge"}, "x3d_xs"),
        ({"recipe": "best"}, "robust"),
        ({"data": "nowhere.csv"}, "nowhere.csv does not exist"),
        ({"seed": object()}, "seed must be"),
        ({"callbacks": [print]}, "instances of Lightning"),
        ({"config_dir": "nowhere"}, "config_dir"),
    ],
)
def test_bad_input_raises_a_user_error(keywords, message, tmp_path):
    with pytest.raises(viewaug.UserError, match=message):
        viewaug.train(**KEYWORDS | keywords, output=tmp_path)
    assert not (tmp_path / "run.json").exists()


def test_a_trainer_without_a_logger_has_no_wandb_run(tmp_path):
    trainer = KEYWORDS["trainer"] | {"logger": False}
    settings = KEYWORDS | {"trainer": trainer, "logger": "wandb", "recipe": "baseline"}
    viewaug.train(**settings, output=tmp_path, model="toy", protocol={"test_views": [1]})
    assert not list(tmp_path.rglob("*.wandb"))


def test_an_output_that_is_a_file_is_refused(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(viewaug.UserError, match="Cannot write to the folder"):
        viewaug.train(**KEYWORDS, output=tmp_path / "taken")
