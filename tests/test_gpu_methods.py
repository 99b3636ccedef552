"""The methods for users' own footage train on a real GPU, and score alike there and on a CPU."""

import pandas as pd
import pytest
import torch

import viewaug
from tests.commands import metrics
from tests.fusion.test_runs import home, long_video, looks, options  # noqa: F401
from tests.machines.test_fake_cuda import tuned_video_model
from tests.skeleton import figures
from tests.skeleton.test_runs import on_archive
from viewaug.cli.main import main

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")


def train(run, *overrides):
    main(["train", *overrides, "trainer.accelerator=gpu", f"hydra.run.dir={run}"])
    assert metrics(run)["unseen"]["clips"] > 0
    return run


def assert_scores_alike(run):
    video = pd.read_csv(run / "predictions.csv")["video"][0]
    on_gpu, on_cpu = (viewaug.load(run, device=d).predict(video).scores for d in ("cuda", "cpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.02)


def test_the_skeleton(tmp_path):
    train(tmp_path / "run", *on_archive(figures.archive(tmp_path / "all.npz")))


def test_a_video_transformer_with_midas(tmp_path):
    assert_scores_alike(train(tmp_path / "run", *tuned_video_model(tmp_path)))


def test_the_fusion(options, tmp_path):  # noqa: F811
    run = train(tmp_path / "run", *options, f"cache_dir={tmp_path}")
    assert list(metrics(run)["streams"]) == ["x3d", "hf", "skeleton", "flow"]
    assert_scores_alike(run)
