import json
import random
import shutil
import signal
import subprocess
import sys
import time
from unittest.mock import patch

import pytest

from tests.commands import (
    ONE_CAMERA,
    ROOT,
    TOY,
    assert_same_weights,
    metrics,
    refusal,
    small,
    train,
)
from tests.data import fakes
from viewaug.cli.main import main
from viewaug.training.callbacks import RunProgress

VALIDATED = "protocol.val_subjects=[2]"
TWO = "trainer.max_epochs=2"


def run_id(run):
    return json.loads((run / "run.json").read_text())["id"]


def test_two_and_two_epochs_equal_four_under_one_id(tmp_path):
    whole = train(tmp_path / "whole", "trainer.max_epochs=4", "workers=2")
    half = train(tmp_path / "half", "trainer.max_epochs=2", "workers=2")
    before = (half / "model.pt").read_bytes()
    main(
        [
            "train",
            f"resume={half}",
            "trainer.max_epochs=4",
            "logger=none",
            f"hydra.run.dir={tmp_path}/rest",
        ]
    )
    assert_same_weights(whole, tmp_path / "rest")
    assert run_id(half) == run_id(tmp_path / "rest") != run_id(whole)
    assert (half / "model.pt").read_bytes() == before


def test_a_resume_in_bfloat16_ends_as_an_uninterrupted_run(tmp_path, capsys):
    halved = "trainer.precision=bf16-mixed"
    whole = train(tmp_path / "whole", halved, TWO)
    train(train(tmp_path / "half", halved), halved, TWO, "resume=true")
    assert_same_weights(whole, tmp_path / "half")
    assert "plain PyTorch" not in capsys.readouterr().err


def test_a_run_killed_at_a_random_moment_ends_as_an_uninterrupted_one(tmp_path):
    settings, killed = ("trainer.max_epochs=8", VALIDATED), tmp_path / "killed"
    command = [sys.executable, "train.py", *small(*settings), f"hydra.run.dir={killed}"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        while not (killed / "last.ckpt").exists() and process.poll() is None:
            time.sleep(0.01)
        time.sleep(random.Random(0).uniform(0, 0.2))
        process.kill()
    assert process.returncode == -signal.SIGKILL and not (killed / "metrics.json").exists()

    train(killed, *settings, "resume=true")
    whole = train(tmp_path / "whole", *settings)
    assert_same_weights(killed, whole)
    assert metrics(killed) == metrics(whole)


def test_other_settings_are_refused_by_name(run, tmp_path, capsys):
    message = refusal(capsys, "train", f"resume={run}", "seed=5", f"hydra.run.dir={tmp_path}")
    assert "seed was 0 and is now 5" in message


def test_a_run_keeps_the_settings_that_it_began_with(tmp_path):
    experiment = tmp_path / "conf/experiment/mine.yaml"
    fakes.put(experiment, b"# @package _global_\noptim: {decay: 0.5, warmup_epochs: 0}")
    own = ("--config-dir", str(tmp_path / "conf"), "+experiment=mine", TOY, *ONE_CAMERA)
    half, whole = train(tmp_path / "half", *own), train(tmp_path / "whole", *own, TWO)
    fakes.put(experiment, b"# @package _global_\noptim: {decay: 0.9}")
    assert_same_weights(train(half, *own, TWO, "resume=true"), whole)
    assert not (half / "before_resume").exists()


def test_a_resume_stays_as_private_as_its_run(tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWAUG_CACHE", str(tmp_path / "default"))
    monkeypatch.chdir(tmp_path)
    run = train(
        tmp_path / "run", "logger=none", "cache_dir=private", "recipe=baseline", TOY, *ONE_CAMERA
    )
    monkeypatch.chdir(run)
    main(["train", f"resume={run}", TWO, f"hydra.run.dir={tmp_path}/more"])
    main(["evaluate", str(run), f"hydra.run.dir={tmp_path}/scores"])
    assert {path.name for path in tmp_path.iterdir()} == {"run", "private", "more", "scores"}
    assert not list(tmp_path.rglob("*.wandb")) and not (run / "private").exists()


def test_a_run_out_of_time_is_unfinished_and_each_resume_trains_on(tmp_path, capsys):
    hurried = small("trainer.max_epochs=3", TOY, *ONE_CAMERA, "trainer.max_time=00:00:00:00")
    for epoch in (1, 2):
        message = refusal(capsys, "train", *hurried, "resume=true", f"hydra.run.dir={tmp_path}/a")
        assert f"stopped early, at trainer.max_time, after {epoch} of 3" in message
        assert f"resume={tmp_path}/a" in message and not (tmp_path / "a/metrics.json").exists()
    main(["train", "resume=true", f"hydra.run.dir={tmp_path}/a"])
    whole = train(tmp_path / "b", "trainer.max_epochs=3", TOY, *ONE_CAMERA)
    assert_same_weights(tmp_path / "a", whole)


def test_old_scores_never_stand_beside_a_new_config(tmp_path):
    run = train(tmp_path / "run", TOY, *ONE_CAMERA)
    before = metrics(run)

    def interrupt(_, trainer, *__):
        if trainer.current_epoch == 2:
            raise KeyboardInterrupt

    with patch.object(RunProgress, "on_train_batch_end", interrupt), pytest.raises(SystemExit):
        train(run, TOY, *ONE_CAMERA, "resume=true", "trainer.max_epochs=3")
    assert not (run / "metrics.json").exists() and metrics(run / "before_resume") == before


def test_resuming_a_finished_run_in_place_changes_nothing(run, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "run")
    written = (copy / "metrics.json").stat().st_mtime_ns
    main(["train", "resume=true", f"hydra.run.dir={copy}"])
    assert "has finished" in capsys.readouterr().err
    assert (copy / "metrics.json").stat().st_mtime_ns == written


def test_a_cut_checkpoint_is_named(run, tmp_path, capsys):
    run = shutil.copytree(run, tmp_path / "run")
    (run / "last.ckpt").write_bytes((run / "last.ckpt").read_bytes()[:5000])
    longer = small("resume=true", "trainer.max_epochs=9")
    message = refusal(capsys, "train", *longer, f"hydra.run.dir={run}")
    assert "last.ckpt cannot be loaded" in message


def test_fewer_epochs_than_were_trained_are_refused(run, tmp_path, capsys):
    shorter = small(f"resume={run}", f"hydra.run.dir={tmp_path}")
    assert "max_epochs" in refusal(capsys, "train", *shorter)


def test_a_run_finds_its_data_from_any_folder_and_refuses_changed_data(
    tmp_path, capsys, monkeypatch
):
    fakes.folders(tmp_path / "the data")
    monkeypatch.chdir(tmp_path)
    data = ("data=folders", "data.root='the data'", "protocol.train_views=[hall]")
    run = train(tmp_path / "run", *data, TOY, "recipe=baseline")
    monkeypatch.chdir(run)
    main(["evaluate", ".", f"hydra.run.dir={tmp_path}/scores"])
    assert metrics(tmp_path / "scores") == metrics(run)

    fakes.video(tmp_path / "the data/hall/NA/0.mp4")
    again = ("resume=.", "trainer.max_epochs=2", "logger=none", f"hydra.run.dir={tmp_path}/more")
    assert "lost 0 and gained 1" in refusal(capsys, "train", *again)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_fails_by_its_signal_and_says_how_to_continue(stop, tmp_path, capsys):
    def signal_once_saved(*_):
        if (tmp_path / "last.ckpt").exists():
            signal.raise_signal(stop)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with patch.object(RunProgress, "on_train_batch_end", signal_once_saved):
            message = refusal(
                capsys, "train", *small(TOY, "trainer.max_epochs=3", f"hydra.run.dir={tmp_path}")
            )
    finally:
        assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert message.endswith(f"viewaug train resume={tmp_path}\n{128 + stop}")
