import os
import shutil
import socket
from unittest.mock import patch

import pytest
import torch
import wandb

from tests.commands import (
    ONE_CAMERA,
    TOY,
    assert_same_weights,
    metrics,
    refusal,
    shell,
    small,
    train,
)
from viewaug.cli.launch import launch
from viewaug.cli.main import main
from viewaug.config.request import CONF

TWO_RANKS = ("trainer.devices=2", "protocol.val_subjects=[2]", "batch_size=4")


def test_each_job_has_its_own_wandb_run_even_after_a_failure(tmp_path, capsys):
    overrides = small(TOY, "logger.mode=null", "block=1,9,2")
    with patch("wandb.init", wraps=wandb.init) as init:
        message = refusal(capsys, "train", "-m", *overrides, f"hydra.sweep.dir={tmp_path}")
    assert "block must be" in message and wandb.run is None

    calls = [call.kwargs for call in init.call_args_list]
    assert len({call["id"] for call in calls}) == 3 and len({c["group"] for c in calls}) == 1
    assert {call["mode"] for call in calls} == {"offline"}
    assert [path.parent.name for path in sorted(tmp_path.glob("*/metrics.json"))] == ["0", "2"]
    (log,) = tmp_path.glob("2/wandb/offline-run-*/*.wandb")
    for logged in (b"train/loss", b"test/unseen/mean_class_recall", b"confusion/camera_3"):
        assert logged in log.read_bytes()
    assert not list(tmp_path.glob("*/wandb/**/*.png"))


def test_pictures_reach_wandb_when_asked(tmp_path):
    train(tmp_path, "logger.mode=offline", "logger.pictures=true", TOY, *ONE_CAMERA)
    assert list(tmp_path.glob("wandb/**/virtual_views*.png"))


def test_two_jobs_on_two_ranks_run_twice_and_score_as_one_process_does(tmp_path):
    overrides = small(
        *TWO_RANKS, "trainer.strategy=ddp", "logger.mode=offline", "recipe=baseline,paper"
    )
    done = shell("train.py", "-m", *overrides, f"hydra.sweep.dir={tmp_path}/sweep")
    assert done.stderr.count("The run is in") == 2 and "gain" in done.stdout
    (log,) = tmp_path.glob("sweep/1/wandb/offline-run-*/*.wandb")
    assert b"val/mean_class_recall" in log.read_bytes()

    main(["evaluate", f"{tmp_path}/sweep/1", f"hydra.run.dir={tmp_path}/alone"])
    assert metrics(tmp_path / "alone") == metrics(tmp_path / "sweep/1")


def test_ranks_started_from_outside_write_one_run(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1")
    overrides = small(*TWO_RANKS, f"hydra.run.dir={tmp_path}")
    done = shell(*launcher, f"--master-port={port}", "train.py", *overrides)
    assert done.stderr.count("The run is in") == 1
    assert metrics(tmp_path)["unseen"]["clips"] == 24


@pytest.fixture(scope="module")
def lone_run(tmp_path_factory):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return train(tmp_path_factory.mktemp("alone"), "seed=1", *ONE_CAMERA)
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize(
    "launcher",
    [("hydra/launcher=joblib", "hydra.launcher.n_jobs=2"), ("hydra/launcher=submitit_local",)],
)
def test_parallel_jobs_share_a_cold_cache_and_match_a_lone_run(launcher, lone_run, tmp_path):
    places = f"cache_dir={tmp_path}/cache", f"hydra.sweep.dir={tmp_path}/sweep"
    overrides = small("seed=0,1", "workers=1", *ONE_CAMERA, *places)
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    shell("train.py", "-m", *launcher, *overrides, env=one_thread)
    assert_same_weights(tmp_path / "sweep/1", lone_run)


def test_an_experiments_file_may_ask_for_a_sweep(tmp_path, monkeypatch):
    shutil.copytree(CONF, conf := tmp_path / "conf")
    sweeping = "# @package _global_\nhydra: {mode: MULTIRUN, sweeper: {params: {seed: '1,2'}}}"
    (conf / "experiment/sweeping.yaml").write_text(sweeping)
    monkeypatch.setattr("viewaug.cli.launch.CONF", conf)
    seeds = []
    arguments = ["+experiment=sweeping", f"hydra.sweep.dir={tmp_path}"]
    launch(lambda request, _: seeds.append(request.values["seed"]), arguments)
    assert seeds == [1, 2]
