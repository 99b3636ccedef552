import json
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from unittest.mock import patch

import pytest
import yaml

from tests.commands import ROOT, assert_same_weights, metrics, refusal, small, train
from tests.data import fakes
from viewaug.cli.main import main
from viewaug.runs.folder import CONFIG, RECORD, load_tensors, save_tensors
from viewaug.training.callbacks import RunProgress

VALIDATED = "protocol.val_subjects=[2]"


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


def test_a_run_killed_at_a_random_moment_ends_as_an_uninterrupted_one(tmp_path):
    settings, killed = ("trainer.max_epochs=12", VALIDATED), tmp_path / "killed"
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


def test_a_run_keeps_the_defaults_that_it_began_with(tmp_path, capsys):
    half = train(tmp_path / "half", "optim.decay=0.5", "optim.warmup_epochs=0")
    record = json.loads((half / "run.json").read_text())
    record["overrides"] = small()  # As if those two had been the defaults.
    (half / "run.json").write_text(json.dumps(record))
    train(half, "resume=true", "trainer.max_epochs=2")
    assert "Keeping optim.decay=0.5" in capsys.readouterr().err
    settings = "optim.decay=0.5", "optim.warmup_epochs=0", "trainer.max_epochs=2"
    assert_same_weights(half, train(tmp_path / "whole", *settings))

    config = half / "config.yaml"
    config.write_text(config.read_text().replace("decay: 0.5", "decay: ${oc.env:HOME}"))
    message = refusal(capsys, "train", *small("resume=true"), f"hydra.run.dir={half}")
    assert "optim.decay was '${oc.env:HOME}'" in message


def test_a_shorter_default_does_not_cut_a_run_short(tmp_path):
    untyped = [override for override in small() if "max_epochs" not in override]
    run = train(tmp_path / "run", "trainer.max_epochs=40", "trainer.max_steps=1")
    main(["train", *untyped, "trainer.max_steps=2", "resume=true", f"hydra.run.dir={run}"])
    assert yaml.safe_load((run / CONFIG).read_text())["trainer"]["max_epochs"] == 40


def test_a_cut_checkpoint_is_named(tmp_path, capsys):
    run = train(tmp_path / "run")
    (run / "last.ckpt").write_bytes((run / "last.ckpt").read_bytes()[:5000])
    message = refusal(capsys, "train", *small("resume=true"), f"hydra.run.dir={run}")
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
    run = train(tmp_path / "run", *data, "recipe=baseline")
    monkeypatch.chdir(run)
    main(["evaluate", ".", f"hydra.run.dir={tmp_path}/scores"])
    assert metrics(tmp_path / "scores") == metrics(run)

    fakes.video(tmp_path / "the data/hall/NA/0.mp4")
    again = ("resume=.", "trainer.max_epochs=2", "logger=none", f"hydra.run.dir={tmp_path}/more")
    assert "'train' clips have lost 0 and gained 1" in refusal(capsys, "train", *again)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_fails_by_its_signal_and_says_how_to_continue(stop, tmp_path, capsys):
    def signal_once_saved(*_):
        if (tmp_path / "last.ckpt").exists():
            signal.raise_signal(stop)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with patch.object(RunProgress, "on_train_batch_end", signal_once_saved):
            message = refusal(
                capsys, "train", *small("trainer.max_epochs=3", f"hydra.run.dir={tmp_path}")
            )
    finally:
        signal.signal(signal.SIGINT, handler)  # Lightning leaves it ignored.
    assert message.endswith(f"viewaug train resume={tmp_path}\n{128 + stop}")


def test_a_pretraining_run_of_release_0_1_0_continues_with_adamw(tmp_path):
    run = train(tmp_path / "run", "+experiment=pretrain", "motions=8", "optim.muon=false")
    config, record = (yaml.safe_load((run / name).read_text()) for name in (CONFIG, RECORD))
    del config["optim"]["muon"], record["overrides"][-1]
    (run / CONFIG).write_text(yaml.safe_dump(config))
    (run / RECORD).write_text(json.dumps(record))
    stored = load_tensors(run / "last.ckpt")
    state, (optimiser,) = stored["state_dict"], stored["optimizer_states"]
    stored["state_dict"] = {key: state[key] for key in state if "landmark" not in key}
    for group in optimiser["param_groups"]:
        del optimiser["state"][group["params"].pop()], optimiser["state"][group["params"].pop()]
        del group["orthogonal"], group["lr_scale"]
    save_tensors(run / "last.ckpt", stored)

    train(run, "+experiment=pretrain", "motions=8", "trainer.max_epochs=2", "resume=true")
    (optimiser,) = load_tensors(run / "last.ckpt")["optimizer_states"]
    steps = Counter(int(state["step"]) for state in optimiser["state"].values())
    assert steps.keys() == {1, 2} and steps[1] == 4
