"""Scores that can be trusted, through the commands, on a user's own manifest."""

import json
import shutil
from itertools import product
from unittest.mock import patch

import pandas as pd
import pytest
import wandb

from tests.commands import TOY, metrics, refusal, settings_of
from tests.data import fakes
from viewaug.cli.main import main
from viewaug.cli.sweep import job_name
from viewaug.data.split import read_table, write_table

QUICK = ["data=manifest", "recipe=baseline", *fakes.TINY, TOY]
PEOPLE = ("ann", "bob", "cy", "dee")


def command(name, manifest, output, *overrides):
    main([name, *QUICK, f"data.root={manifest}", *overrides, f"hydra.run.dir={output}"])
    return read_table(output / "split.csv")


def evaluated(run, output, *overrides):
    main(["evaluate", str(run), *overrides, f"hydra.run.dir={output}"])
    return read_table(output / "predictions.csv")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Two cameras film four people, who each do two things."""
    folder = tmp_path_factory.mktemp("study")
    rows = pd.DataFrame(product("12", PEOPLE, "ab"), columns=["view", "subject", "label"])
    rows["video"] = rows.agg("_".join, axis=1) + ".mp4"
    for name in rows["video"]:
        fakes.video(folder / name)
    write_table(rows, folder / "m.csv")
    return folder / "m.csv"


@pytest.fixture(scope="module")
def trained(manifest, tmp_path_factory):
    run = tmp_path_factory.mktemp("scored") / "run"
    command("train", manifest, run, "protocol.train_views=[1]")
    return run


@pytest.fixture
def moved(manifest, tmp_path):
    """The same footage elsewhere, under other names and with no subjects."""
    rows = read_table(manifest)
    for number, name in enumerate(rows["video"]):
        shutil.copy(manifest.with_name(name), tmp_path / f"{number}.mp4")
    rows = rows.drop(columns="subject").assign(video=[f"{n}.mp4" for n in range(len(rows))])
    write_table(rows, tmp_path / "moved.csv")
    return tmp_path / "moved.csv"


def test_unseen_cameras_are_scored_on_new_people(trained, tmp_path, capsys):
    unseen = metrics(trained)["unseen"]
    assert set(read_table(trained / "predictions.csv")["subject"]) == {"dee"}
    assert (unseen["kind"], unseen["clips"]) == ("new people", 2)
    low, high = unseen["interval"]["accuracy"]
    assert low <= unseen["accuracy"] <= high and low < high

    evaluated(trained, tmp_path, "protocol.disjoint_subjects=false")
    kinds = metrics(tmp_path)["unseen"]["kinds"]
    assert (kinds["new people"]["clips"], kinds["same people"]["clips"]) == (2, 6)
    assert "95% interval over" in capsys.readouterr().out


def test_links_copies_and_overlapping_segments_of_training_footage_are_not_tested(
    manifest, tmp_path
):
    rows = read_table(manifest).assign(video=lambda t: f"{manifest.parent}/" + t["video"])
    original = rows["video"][0]
    (tmp_path / "soft.mp4").symlink_to(original)
    shutil.copy(original, tmp_path / "copy.mp4")
    again = pd.DataFrame({"video": ["soft.mp4", "copy.mp4", original], "start": ["", "", "0.1"]})
    again = again.assign(label="a", view="2", subject="eve")
    write_table(pd.concat([rows, again]), tmp_path / "m.csv")
    split = command("check", tmp_path / "m.csv", tmp_path / "run", "protocol.train_views=[1]")
    assert list(split.query("subject == 'eve'")["split"]) == ["unused"] * 3
    assert split.query("video == @original")["split"].iloc[0] == "train"


def test_evaluate_and_resume_know_moved_footage_that_lost_its_subjects(trained, moved, tmp_path):
    evaluated(trained, tmp_path / "scores", "data=manifest", f"data.root={moved}")
    assert metrics(tmp_path / "scores") == metrics(trained)

    resumed = tmp_path / "resumed"
    main(["train", f"resume={trained}", f"data.root={moved}", f"hydra.run.dir={resumed}"])
    assert metrics(resumed) == metrics(trained)


def test_a_filter_on_people_scores_all_of_another_dataset(trained, tmp_path):
    rows = pd.DataFrame({"subject": ["ann", "eve", "fay", "gus"], "label": "a", "view": "3"})
    rows["video"] = [fakes.video(tmp_path / f"{name}.mp4") for name in rows["subject"]]
    write_table(rows, tmp_path / "new.csv")
    data = ("data=manifest", f"data.root={tmp_path}/new.csv", "protocol.disjoint_subjects=true")
    assert list(evaluated(trained, tmp_path / "scores", *data)["subject"]) == ["eve", "fay", "gus"]


def test_a_run_without_fingerprints_evaluates_resumes_and_reports(trained, manifest, tmp_path):
    """Its tables are those of 0.2.0, and its split is one that today's rules would not make."""
    old = shutil.copytree(trained, tmp_path / "old")
    swap = {"cy": "dee", "dee": "cy"}
    parts = read_table(old / "split.csv").iloc[:, :7].set_index(["view", "subject", "label"])
    others = [(view, swap.get(who, who), label) for view, who, label in parts.index]
    write_table(parts.assign(split=list(parts["split"][others])).reset_index(), old / "split.csv")
    write_table(read_table(old / "predictions.csv").iloc[:, :9], old / "predictions.csv")
    bare = {"clips": 2, "accuracy": 0.5, "mean_class_recall": 0.5, "mean_class_precision": 0.25}
    scores = {"views": {"1": bare, "2": bare}, "seen": bare, "unseen": bare}
    (old / "metrics.json").write_text(json.dumps(scores))

    assert set(evaluated(old, tmp_path / "scores")["subject"]) == {"cy"}
    main(["train", f"resume={old}", f"hydra.run.dir={tmp_path}/resumed"])
    assert set(read_table(tmp_path / "resumed/predictions.csv")["subject"]) == {"cy"}
    main(["report", str(old), "--output", str(tmp_path / "report")])
    assert read_table(tmp_path / "report/summary.csv")["unseen"][0] == "50.0"


def test_every_label_trains_the_model_to_deploy(manifest, tmp_path, capsys):
    split = command("train", manifest, tmp_path / "run", "protocol.train_views=all")
    assert list(split["split"]) == ["train"] * 16 and metrics(tmp_path / "run")["views"] == {}
    main(["predict", str(tmp_path / "run"), split["video"][0]])
    output = f"hydra.run.dir={tmp_path}/scores"
    assert "No clip is left" in refusal(capsys, "evaluate", tmp_path / "run", output)


def test_preview_needs_no_test_set(manifest, tmp_path):
    write_table(
        read_table(manifest)[:1].assign(video=lambda t: f"{manifest.parent}/" + t["video"]),
        tmp_path / "one.csv",
    )
    command("preview", tmp_path / "one.csv", tmp_path / "pictures")
    assert (tmp_path / "pictures/preview_1.png").exists()


def test_a_sweep_over_labels_is_named_by_them_and_never_averaged(manifest, tmp_path):
    rows = read_table(manifest).assign(video=lambda t: f"{manifest.parent}/" + t["video"])
    folder = tmp_path / ("long" * 40)
    write_table(rows, folder / "a.csv")
    write_table(rows.replace({"label": {"a": "b", "b": "a"}}), folder / "b.csv")
    fixed = [*(o for o in QUICK if o != "logger=none"), "logger.mode=disabled"]
    swept = f"data.root={folder}/a.csv,{folder}/b.csv"
    with patch("wandb.init", wraps=wandb.init) as init:
        main(["train", "-m", *fixed, swept, f"hydra.sweep.dir={tmp_path}/sweep"])
    for number, (call, end) in enumerate(zip(init.call_args_list, "ab", strict=True)):
        name = call.kwargs["name"]
        assert name.startswith(f"{number}: data.root=…") and name.endswith(f"long/{end}.csv")
        assert len(name) == 128

    main(["report", str(tmp_path / "sweep"), "--output", str(tmp_path / "report")])
    assert list(read_table(tmp_path / "report/summary.csv")["runs"]) == ["1", "1"]


def test_a_long_name_keeps_every_key():
    assert job_name(["seed=1", "max_angle=20"], 3) == "seed=1 max_angle=20"
    name = job_name([f"model.weights={'x' * 200}", f"data.root={'y' * 200}", "seed=1"], 3)
    assert len(name) <= 128 and name.endswith("y seed=1") and "model.weights=…x" in name


@pytest.mark.parametrize(
    "name", ["smarthome", "dahlia_view2", "ntu", "nucla", "uwa3d", "rgbd_ntu", "rgbd_uwa3d"]
)
def test_the_papers_experiments_score_every_clip_as_published(name):
    assert settings_of(f"+experiment={name}").protocol.disjoint_subjects is False


def test_evaluate_knows_names_that_were_typed_again(trained, manifest, tmp_path):
    """Ann is now P1, also in new footage of her, and all else is in capitals."""
    rows = read_table(manifest)
    rows["video"] = [str(manifest.with_name(name)) for name in rows["video"]]
    for subject in ("ann", "bob", "eve"):
        fakes.video(video := tmp_path / f"{subject}.mp4")
        rows.loc[len(rows)] = {"view": "3", "subject": subject, "label": "a", "video": str(video)}
    rows["subject"] = rows["subject"].str.upper().replace("ANN", "P1")
    write_table(rows.assign(label=rows["label"].str.upper()), tmp_path / "m.csv")
    scored = evaluated(trained, tmp_path / "scores", f"data.root={tmp_path}/m.csv")
    assert (set(scored["subject"]), set(scored["label"])) == ({"dee", "EVE"}, {"a", "b"})
