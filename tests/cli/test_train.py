import json
import shutil
from unittest.mock import patch

import pytest
import torch

import viewaug
from tests.commands import (
    ONE_CAMERA,
    TOY,
    assert_same_weights,
    metrics,
    refusal,
    small,
    train,
    weights,
)
from viewaug.cli.main import main
from viewaug.data.split import read_table


def test_a_run_holds_its_scores_split_predictions_and_picture(run):
    scores, split = metrics(run), read_table(run / "split.csv")
    predictions = read_table(run / "predictions.csv")
    assert list(scores["views"]) == ["1", "2", "3", "4"]
    assert (scores["seen"]["clips"], scores["unseen"]["clips"]) == (8, 24)
    assert list(predictions)[:7] == list(split)[:7] and {"predicted", "score"} < set(predictions)
    unseen = predictions[predictions["view"] != "1"]
    assert scores["unseen"]["accuracy"] == (unseen["label"] == unseen["predicted"]).mean()

    trained = split[split["split"] == "train"]
    assert set(trained["view"]) == {"1"}
    assert not set(trained["subject"]) & set(predictions["subject"][predictions["view"] == "1"])
    assert (run / "virtual_views.png").read_bytes().startswith(b"\x89PNG")


def test_zero_angle_is_the_baseline_and_needs_no_depth(tmp_path):
    with patch("viewaug.data.cache.depth.Depth.plan", side_effect=AssertionError):
        baseline = train(tmp_path / "baseline", "recipe=baseline", *ONE_CAMERA)
        zero = train(tmp_path / "zero", "recipe=paper", "max_angle=0", *ONE_CAMERA)
    assert_same_weights(baseline, zero)
    turned = train(tmp_path / "turned", "recipe=baseline", "max_angle=40", *ONE_CAMERA)
    name = "blocks.0.conv.conv_t.weight"
    assert not torch.equal(weights(baseline)[name], weights(turned)[name])


def test_neither_workers_nor_unseen_cameras_change_the_model(tmp_path):
    alone = train(tmp_path / "a", "trainer.max_epochs=2", "protocol.test_views=[1]")
    assert_same_weights(alone, train(tmp_path / "b", "trainer.max_epochs=2", "workers=3"))


def test_eight_clips_overfit_to_a_loss_near_zero(tmp_path):
    run = train(
        tmp_path,
        *("recipe=baseline", "protocol.train_subjects=[1]", "protocol.test_views=[1]"),
        *("augment.flip=0", "augment.crop=1", "augment.colour=0", "model.dropout=0"),
        *("trainer.max_epochs=30", "optim.decay=1", "optim.label_smoothing=0"),
    )
    recognizer, split = viewaug.load(run), read_table(run / "split.csv").query("split == 'train'")
    scores = [recognizer.predict(row.video).scores[row.label] for row in split.itertuples()]
    assert len(scores) == 8 and min(scores) > 0.9


def test_the_best_validation_epoch_is_the_one_kept(tmp_path):
    recalls = iter([0.2, 0.9, 0.4, 0.2, 0.9])
    with patch("viewaug.training.callbacks.score", lambda _: {"mean_class_recall": next(recalls)}):
        longer = train(tmp_path / "a", TOY, "protocol.val_subjects=[2]", "trainer.max_epochs=3")
        shorter = train(tmp_path / "b", TOY, "protocol.val_subjects=[2]", "trainer.max_epochs=2")
    assert_same_weights(longer, shorter)


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        (["data=ixmas", "data.root=/nowhere/ixmas"], "/nowhere/ixmas"),
        (["protocol.train_views=[9]"], "9"),
        (["block=5"], "block must be from 0"),
        (["max_angle=wide"], "max_angle"),
        (["model.weights=/nowhere/x3d.pyth"], "model.weights"),
        (["batch_size=0"], "batch_size"),
        (["optim.lr=fast"], "optim.lr"),
        (["+trainer.epochs=3"], "epochs"),
        (["+clip.size=3"], "size"),
        (["depth.size=128"], "depth.size"),
        (["resume=/nowhere/run"], "is not a run"),
        (["data._target_=nowhere.read"], "PYTHONPATH"),
    ],
)
def test_bad_input_is_named_and_leaves_the_folder_free(overrides, named, tmp_path, capsys):
    message = refusal(capsys, "train", *small(*overrides), f"hydra.run.dir={tmp_path}")
    assert named in message.partition("Error: ")[2] and "HYDRA" not in message
    assert not (tmp_path / "run.json").exists()


@pytest.mark.parametrize("command", ["train", "check", "prepare", "preview", "evaluate"])
def test_no_command_overwrites_a_run(command, run, tmp_path, capsys):
    copy = shutil.copytree(run, tmp_path / "run")

    def contents():
        return {path: path.read_bytes() for path in copy.rglob("*") if path.is_file()}

    before, arguments = contents(), [copy] if command == "evaluate" else small()
    assert "already holds a run" in refusal(capsys, command, *arguments, f"hydra.run.dir={copy}")
    assert contents() == before


def test_prepare_leaves_training_nothing_to_compute(tmp_path):
    own = f"cache_dir={tmp_path / 'cache'}", "data.subjects=2", TOY
    main(["prepare", *small(*own), f"hydra.run.dir={tmp_path / 'prepared'}"])
    with patch("viewaug.data.cache.store.fill", side_effect=AssertionError):
        assert json.loads((train(tmp_path / "run", *own) / "run.json").read_text())["format"] == 2


def test_preview_draws_the_clips_asked_for(tmp_path):
    main(["preview", *small("preview_clips=2", "pitch=[0,0]"), f"hydra.run.dir={tmp_path}"])
    first, second = (path.read_bytes() for path in tmp_path.glob("*.png"))
    assert first != second


def test_each_recipe_and_control_trains_another_model(tmp_path):
    variants = [["recipe=robust"], ["control=flat"], ["control=shuffled"], ["block=1"]]
    variants += [["max_angle=0"], ["recipe=paper"], ["recipe=affine"]]
    runs = [train(tmp_path / str(n), *v, *ONE_CAMERA) for n, v in enumerate(variants)]
    stems = {weights(run)["blocks.0.conv.conv_t.weight"].numpy().tobytes() for run in runs}
    assert len(stems) == len(variants)


def test_a_pretraining_run_serves_as_weights(tmp_path):
    pretrained = train(tmp_path / "a", "+experiment=pretrain", "motions=16")
    assert 0 < metrics(pretrained)["train/pose_error"] < 1
    run = train(tmp_path / "b", f"model.weights={pretrained}", "trainer.max_epochs=0")
    name = "blocks.4.res_blocks.0.branch2.conv_a.weight"
    assert torch.equal(weights(run)[name], weights(pretrained)[name])
