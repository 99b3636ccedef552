"""`viewaug adapt`: the run that it writes, the run that it leaves alone, and its refusals."""

import json
import shutil

import numpy as np
import pytest
import torch

import viewaug
from tests.commands import ONE_CAMERA, assert_same_weights, metrics, refusal, small, train, weights
from viewaug.cli.main import main
from viewaug.data.split import read_table
from viewaug.runs.model import save_model
from viewaug.video.encode import write_video


@pytest.fixture(scope="module")
def videos(run):
    return list(read_table(run / "split.csv").query("view != '1'")["video"])


@pytest.fixture
def trusting(monkeypatch):
    """These runs are too short to tell the classes apart, which would leave them unchanged."""
    monkeypatch.setattr("viewaug.methods.teaching.pseudo_labels.COVERAGE", (-2, -1))


def adapt(run, videos, output):
    main(["adapt", str(run), *map(str, videos), "--output", str(output), "--steps", "2"])
    return output


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


def history(run):
    return json.loads((run / "adaptation.json").read_text())["adaptations"]


def test_the_new_run_stands_alone_and_the_old_one_is_untouched(
    run, videos, trusting, tmp_path, capsys
):
    parent = shutil.copytree(run, tmp_path / "parent")
    before = contents(parent)
    new = adapt(parent, videos, tmp_path / "new")
    assert contents(parent) == before
    shutil.rmtree(parent)
    names = {"run.json", "config.yaml", "split.csv", "model.pt", "adaptation.json"}
    assert {path.name for path in new.glob("[!.]*")} == names | {"decoding.json"}
    assert (
        viewaug.load(new).predict(videos[0]).scores != viewaug.load(run).predict(videos[0]).scores
    )

    main(["evaluate", str(new), f"hydra.run.dir={tmp_path / 'scores'}"])
    assert metrics(tmp_path / "scores")["unseen"]["clips"] == 24
    assert "adapted to the videos of 24 of these 32" in capsys.readouterr().err
    assert "adapt made" in refusal(capsys, "report", new, "--output", tmp_path / "report")
    train(tmp_path / "tuned", f"model.weights={new}", "recipe=baseline", "trainer.max_epochs=0")
    first = next(iter(weights(new)))
    assert torch.equal(weights(tmp_path / "tuned")[first], weights(new)[first])

    (tmp_path / "again").mkdir()
    again = adapt(new, videos[::3], tmp_path / "again")
    assert [step["parent"] for step in history(again)] == [str(parent), str(new)]
    before = contents(new)
    for resume in (
        [f"resume={new}", f"hydra.run.dir={tmp_path / 'more'}"],
        ["resume=true", f"hydra.run.dir={new}"],
    ):
        assert "no training to continue" in refusal(capsys, "train", *small(*resume))
    assert contents(new) == before


def test_a_transformer_adapts_and_its_frozen_stages_stay(videos, trusting, tmp_path):
    timm = ("model=timm", "model.name=test_vit", "model.freeze=0", "recipe=baseline", *ONE_CAMERA)
    start = train(tmp_path / "start", *timm, "model.weights=null", "trainer.max_epochs=0")
    run = train(tmp_path / "run", *timm, f"model.weights={start}")
    old, new = weights(run), weights(adapt(run, videos[::3], tmp_path / "new"))
    changed = {int(name.split(".")[1]) for name in old if not torch.equal(old[name], new[name])}
    assert min(changed) == 1
    assert viewaug.load(tmp_path / "new").predict(videos[0]).label


def still(path, seconds):
    write_video(path, [np.full((32, 32, 3), 90, np.uint8)] * 2 * seconds, 2)
    return path


def test_an_empty_room_changes_nothing_and_says_so(run, tmp_path, capsys):
    assert_same_weights(adapt(run, [still(tmp_path / "a.mp4", 120)], tmp_path / "new"), run)
    assert "has the old one's weights" in capsys.readouterr().err


def test_bad_footage_is_refused_and_leaves_nothing(run, videos, tmp_path, capsys):
    def refused(*sources):
        message = refusal(capsys, "adapt", run, *sources, "--output", tmp_path / "new")
        assert not (tmp_path / "new").exists()
        return message

    short = still(tmp_path / "short.mp4", 40)
    assert "lasts 40.0 s, and adapting needs at least 60 seconds" in refused(short, tmp_path)
    (tmp_path / "empty.mp4").touch()
    message = refused(*videos, tmp_path / "empty.mp4", tmp_path / "absent.mp4")
    assert "empty.mp4" in message and "absent.mp4" in message
    assert "steps must be" in refused(*videos, "--steps", "-1")


def test_long_windows_need_longer_footage(tmp_path, capsys):
    run = train(tmp_path / "run", "clip.seconds=12", "recipe=baseline", "trainer.max_epochs=0")
    video = still(tmp_path / "video.mp4", 120)
    assert "at least 144 seconds" in refusal(capsys, "adapt", run, video, "-o", tmp_path / "new")


def test_the_output_must_be_free_and_outside_the_run(run, videos, tmp_path, capsys):
    (tmp_path / "link").symlink_to(run)
    (tmp_path / "notes.txt").touch()
    for output, reason in [
        (run, "never changed"),
        (tmp_path / "link" / "new", "never changed"),
        (tmp_path, "exists"),
        (tmp_path / "notes.txt", "exists"),
        (tmp_path / "notes.txt" / "new", "no folder"),
    ]:
        assert reason in refusal(capsys, "adapt", run, *videos, "--output", output)


def test_a_stage_is_refused(run, videos, tmp_path, capsys):
    other = shutil.copytree(run, tmp_path / "other")
    save_model(other, "pretrain", {})
    assert "one stage" in refusal(capsys, "adapt", other, *videos, "--output", tmp_path / "new")


def test_a_full_disk_leaves_no_half_run(run, tmp_path, capsys, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(torch, "save", fail)
    video = still(tmp_path / "a.mp4", 60)
    assert "No space" in refusal(capsys, "adapt", run, video, "--output", tmp_path / "new")
    assert not (tmp_path / "new").exists()
