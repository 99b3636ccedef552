"""No command overwrites a user's file, and no failure leaves a folder that is stuck."""

import errno
import itertools
import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest
import torch

from tests.commands import ONE_CAMERA, TOY, assert_same_weights, metrics, refusal, small, train
from viewaug.cli.main import main
from viewaug.runs.claim import locked

QUICK = (TOY, "recipe=baseline", *ONE_CAMERA)


@pytest.mark.parametrize("name", ["model.pt", "config.yaml", "last.ckpt", "before_resume"])
def test_a_users_own_file_is_not_overwritten(name, tmp_path, capsys):
    (tmp_path / name).write_text("mine")
    assert name in refusal(capsys, "train", *small(f"hydra.run.dir={tmp_path}"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_a_second_evaluate_keeps_the_first(run, tmp_path, capsys):
    arguments = ["evaluate", str(run), f"hydra.run.dir={tmp_path}"]
    main(arguments)
    assert "would be overwritten" in refusal(capsys, *arguments, "protocol.test_views=[3]")
    assert metrics(tmp_path) == metrics(run)


def test_check_replaces_only_what_it_wrote_itself(tmp_path, capsys):
    arguments = ["check", *small(f"hydra.run.dir={tmp_path}")]
    main(arguments)
    main(arguments)
    (tmp_path / "split.csv").write_text("edited")
    assert "split.csv exists" in refusal(capsys, *arguments)


def test_two_jobs_do_not_write_one_folder(run, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "run")
    with locked(copy):
        again = ("resume=true", "trainer.max_epochs=9", f"hydra.run.dir={copy}")
        assert "Another job is writing" in refusal(capsys, "train", *again)
    assert metrics(copy) == metrics(run)


def test_a_diverged_run_stops_and_leaves_no_model(tmp_path, capsys):
    def diverged(logits, *_, **__):
        return logits.sum() * torch.nan

    with patch("viewaug.methods.network.module.cross_entropy", diverged):
        long = small(*QUICK, "trainer.max_epochs=500", f"hydra.run.dir={tmp_path}")
        assert "diverged in epoch 1" in refusal(capsys, "train", *long)
    assert not {"model.pt", "last.ckpt"} & {path.name for path in tmp_path.iterdir()}


def test_a_damaged_cache_entry_is_made_again(tmp_path, capsys):
    settings = (f"cache_dir={tmp_path}/cache", TOY, *ONE_CAMERA)
    sound = train(tmp_path / "sound", *settings)
    for kind in ("frames", "depth"):
        for path in sorted((tmp_path / "cache" / kind).rglob("*.bin"))[:5]:
            content = path.read_bytes()
            path.write_bytes(bytes(len(content) // 2) + content[len(content) // 2 :])
    assert_same_weights(train(tmp_path / "mended", *settings), sound)
    assert "is damaged" in capsys.readouterr().err


def test_a_full_disk_is_named(tmp_path, capsys):
    real = Path.open

    def full(path, mode="r", *arguments, **named):
        return real(
            Path("/dev/full") if path.suffix == ".ckpt" else path, mode, *arguments, **named
        )

    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    with patch.object(Path, "open", full):
        message = refusal(capsys, "train", *small(*QUICK, f"hydra.run.dir={tmp_path}/run"))
    assert "No space left" in message and "last.ckpt" in message
    assert f"resume={tmp_path / 'run'}" in message
    assert metrics(train(tmp_path / "run", *QUICK))  # Nothing was learned, so a rerun works too.


@pytest.mark.parametrize("extending", [False, True])
def test_after_a_kill_or_a_full_disk_at_any_write_the_run_is_finished_or_resumes(
    extending, tmp_path, capsys
):
    """Every file of a run appears by a rename, so a copy before each is what a kill would leave."""
    settings, folder = (*QUICK, "trainer.max_epochs=2"), tmp_path / "run"
    if extending:
        shutil.copytree(train(folder, *QUICK), tmp_path / "start")
    rename, killed = os.replace, []

    def watched(source, target):
        if Path(target).is_relative_to(folder):
            killed.append(shutil.copytree(folder, tmp_path / f"killed_{len(killed)}"))
        rename(source, target)

    with patch("os.replace", watched):
        whole = train(folder, *settings, "resume=true")
    assert len(killed) >= 8

    def filled_at(write):
        full, writes = tmp_path / f"full_{write}", itertools.count()
        if extending:
            shutil.copytree(tmp_path / "start", full)

        def failing(source, target):
            if Path(source).name.startswith(".draft") and next(writes) >= write:
                raise OSError(errno.ENOSPC, "No space left on device")
            rename(source, target)

        with patch("os.replace", failing):
            arguments = small(*settings, "resume=true", f"hydra.run.dir={full}")
            assert "No space left" in refusal(capsys, "train", *arguments)
        return full

    for stopped in [*killed, *map(filled_at, range(8))]:
        if (stopped / "metrics.json").exists():
            epochs = "max_epochs: 1" if extending else "max_epochs: 2"
            assert epochs in (stopped / "config.yaml").read_text()
        if (stopped / "run.json").exists():
            main(["train", "resume=true", "trainer.max_epochs=2", f"hydra.run.dir={stopped}"])
        else:
            train(stopped, *settings)
        assert_same_weights(stopped, whole)
        assert metrics(stopped) == metrics(whole)
