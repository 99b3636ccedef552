"""Every command, on five portrait clips a class of one subject, with nobody in one of them."""

import functools
import json
import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from pytorch_lightning import Callback

import viewaug
from tests.commands import manuals_onnx_scores, metrics, refusal
from tests.perception import tiny_models
from tests.skeleton import figures
from viewaug.cli.main import main
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.split import read_table
from viewaug.jobs.examples import find_examples
from viewaug.methods.contract import Scoring
from viewaug.methods.hf.method import VideoModel
from viewaug.methods.network.inputs import describe
from viewaug.methods.skeleton.method import Skeleton
from viewaug.methods.teaching import lesson
from viewaug.runs.model import load_model, save_model

HEADINGS = {"A017": (0, 1), "A018": (0, -1), "A019": (0.3, 0)}


def walk(label, take, frames=8):
    steps = np.linspace(-1, 1, frames)[:, None] * HEADINGS[label]
    return list((48 + take, 80) + steps * (30 + 3 * take))


@pytest.fixture(scope="module", autouse=True)
def looks():
    """Stand-ins for DETR and BlazePose. This lists the frames that the first is shown."""
    seen = []

    def detect(frame, side=None):
        seen.append(frame)
        return figures.detect(frame)

    with pytest.MonkeyPatch.context() as patch:
        boxes, skeleton = "viewaug.data.cache.sightings", "viewaug.methods.skeleton"
        patch.setattr(f"{boxes}.detector_version", lambda *_: "a white box")
        patch.setattr(f"{boxes}.load_detector", functools.cache(lambda *_: detect))
        patch.setattr(f"{skeleton}.poses.load_estimator", lambda: figures.estimate)
        patch.setattr(f"{skeleton}.method.model_file", lambda: None)
        yield seen


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("fusion")


@pytest.fixture(scope="module")
def long_video(home):
    places = [place for label in HEADINGS for place in walk(label, 0, 24)]
    return figures.film(home / "long.mp4", [*places, *[None] * 20])


@pytest.fixture(scope="module")
def options(home, long_video):
    rows = ["video,label,view,subject", "long.mp4,A017,porch,ann"]
    for (view, takes), label in product({"hall": range(5), "porch": [6]}.items(), HEADINGS):
        for take in takes:
            places = [None] * 8 if (label, take) == ("A019", 4) else walk(label, take)
            video = figures.film(home / f"{label}_{take}.mp4", places)
            rows.append(f"{video.name},{label},{view},ann")
    (home / "clips.csv").write_text("\n".join(rows))
    skeleton = ("width=8", "members=1", "filters=32", "epoch_size=16")
    return [
        *("data=manifest", f"data.root={home / 'clips.csv'}", "protocol.train_views=[hall]"),
        *("protocol.test_share=0", "clip.frames=4", "clip.height=32", "clip.width=32"),
        f"fusion.hf.name={tiny_models.xclip(home / 'xclip', layers=1)}",  # It traces faster.
        *("fusion.hf.precision=float32", *(f"fusion.skeleton.{key}" for key in skeleton)),
        *("fusion.least_share=0", "trainer.accelerator=cpu", "logger=none"),
    ]


def train(folder, *overrides):
    main(["train", *overrides, f"hydra.run.dir={folder}"])
    return folder


@pytest.fixture(scope="module")
def trained(home, options):
    return train(home / "run", *options, "trainer.max_epochs=2")


def with_weights(run, folder, **weights):
    """A copy of the run, as if these were the streams that it kept."""
    shutil.copytree(run, folder)
    method, state = load_model(run)
    save_model(folder, method, state | {"stream_weights": weights, "offsets": [0.5, 0, -0.5]})
    return folder


def test_each_stream_is_scored_on_held_out_training_clips_and_on_the_test(trained):
    streams, table = metrics(trained)["streams"], read_table(trained / "predictions.csv")
    assert list(streams) == ["x3d", "hf", "skeleton", "flow"]
    for name, own in streams.items():
        assert own["weight"] > 0 and own["held_out"]["clips"] == 15
        right = table[f"predicted_by_{name}"] == table["label"]
        assert own["unseen"]["accuracy"] == right.mean()
    assert not (trained.parent / "depth").exists()


def test_the_test_clips_have_no_bearing_on_the_model_and_a_resume_changes_nothing(
    trained, options, home, tmp_path, capsys
):
    class Epochs(Callback):
        count = 0

        def on_train_epoch_end(self, *_):
            self.count += 1

    rows = (home / "clips.csv").read_text()
    (home / "wrong.csv").write_text(re.sub("A01[78],porch", "A019,porch", rows))
    other = [*options, f"data.root={home / 'wrong.csv'}"]
    begun = train(tmp_path / "begun", *other, "trainer.max_epochs=1")
    assert re.search(r"skeleton +[\d.]+ +[\d.]+ +[\d.]+", capsys.readouterr().out)
    viewaug.train(
        output=begun, resume=True, trainer={"max_epochs": 2}, callbacks=[seen := Epochs()]
    )
    assert seen.count == 1  # The X3D's own training, and no fold's.
    whole, resumed = (load_model(run)[1] for run in (trained, begun))
    assert whole["stream_weights"] == resumed["stream_weights"]
    for name in ("x3d", "skeleton"):
        own = [state["streams"][name]["weights"] for state in (whole, resumed)]
        torch.testing.assert_close(*own, atol=0, rtol=0)


def test_the_test_evaluate_and_predict_agree_on_short_and_long_videos(trained, tmp_path):
    main(["evaluate", str(trained), f"hydra.run.dir={tmp_path}"])
    tested, again = (read_table(folder / "predictions.csv") for folder in (trained, tmp_path))
    assert tested["score"].tolist() == again["score"].tolist()
    run = viewaug.load(trained)
    for row in tested.itertuples():
        prediction = run.predict(row.video)
        assert prediction.label == row.predicted
        assert prediction.score == pytest.approx(float(row.score), abs=1e-3)


def test_predict_looks_for_people_once_for_all_streams(trained, long_video, looks, tmp_path):
    def count(run):
        looks.clear()
        timeline = viewaug.load(run, window=2).predict(long_video).timeline
        assert timeline[-1].end == pytest.approx(72 / 6, abs=0.6)  # When the person has left.
        return len(looks)

    assert count(trained) == count(with_weights(trained, tmp_path / "one", hf=1.0)) > 0


def test_watch_gives_the_events_of_predict(trained, long_video):
    run = viewaug.load(trained)
    watched = [event.to_json() for event in viewaug.watch(run, long_video) if event.end]
    assert watched and watched == [
        pytest.approx(event.to_json()) for event in run.predict(long_video).timeline
    ]


def test_a_dropped_stream_costs_nothing(trained, long_video, tmp_path, monkeypatch):
    for method in (VideoModel, Skeleton):
        monkeypatch.delattr(method, "score_windows")
        monkeypatch.setattr(method, "scorers", None)
    run = viewaug.load(with_weights(trained, tmp_path / "run", x3d=1.0))
    scores = run.predict(long_video).scores  # So short a training may be too unsure for an event.
    assert scores.keys() == HEADINGS.keys() and sum(scores.values()) == pytest.approx(1)
    assert list(run.model.state()["streams"]) == ["x3d"]


def test_the_manuals_onnx_example_scores_as_predict_does(
    trained, long_video, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(long_video, "clip.mp4")
    run = with_weights(trained, tmp_path / "run", hf=0.7, skeleton=1.4, flow=1)  # An X3D is slow.
    main(["export", str(run), "model.onnx"])
    assert manuals_onnx_scores() == pytest.approx(
        viewaug.load(run).predict("clip.mp4").scores, abs=1e-3
    )
    assert sorted(path.name for path in Path().iterdir()) == ["clip.mp4", "model.onnx", "run"]


def test_a_small_person_is_cropped_unasked_and_the_metadata_rebuilds_the_crop(trained, long_video):
    x3d, clip = viewaug.load(trained).model.streams["x3d"], Clip(long_video, "", "")
    facts = json.loads(json.dumps(describe(x3d.frames, x3d.format)))
    videos = [window.inputs["video"] for window in x3d.onnx_inputs(facts, clip, Cache(None))]
    assert (videos[0][0, 0] > 0.5).mean() > 3 * 16 * 40 / (160 * 96)
    with torch.no_grad():
        scores = x3d.network(torch.from_numpy(np.concatenate(videos))).softmax(1)
    expected = [window.scores for window in x3d.score_windows(clip, Cache(None), None)]
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def test_every_stream_adapts_and_a_new_run_starts_from_that(
    trained, options, tmp_path, monkeypatch
):
    taught = {}

    def teach(students, *rest):
        taught.update(students)
        return lesson.teach(students, *rest)

    monkeypatch.setattr("viewaug.methods.contract.teach", teach)
    monkeypatch.setattr("viewaug.methods.teaching.pseudo_labels.COVERAGE", (-2, -1))
    monkeypatch.setattr("viewaug.jobs.examples.LEAST_SECONDS", 1)
    for module in ("adapt", "examples"):
        monkeypatch.setattr(f"viewaug.jobs.{module}.LEAST_CLIPS", 3)
    takes = {label: walk(label, 1) for label in HEADINGS} | {"long": walk("A017", 1, 48)}
    footage = [figures.film(tmp_path / f"{name}.mp4", places) for name, places in takes.items()]
    videos = [Clip(video, "", "") for video in footage]
    clips = find_examples(viewaug.load(trained).recogniser, videos, seed=0).clips
    adapted = viewaug.adapt(trained, footage, tmp_path / "adapted", steps=1)
    models = (viewaug.load(trained).model, adapted.model)
    before, after = (model.score_streams(clips, Scoring()) for model in models)
    assert models[0].weights == models[1].weights and list(taught) == list(after)
    for name, student in taught.items():
        assert not np.allclose(before[name], after[name], atol=1e-3), name
        if name != "x3d":  # Whose student answers for two views.
            np.testing.assert_allclose(after[name], student.logits.softmax(1), atol=1e-3)
    start = (f"model.weights={adapted.folder}", "fusion.streams=[x3d]", "trainer.max_epochs=0")
    assert list(metrics(train(tmp_path / "new", *options, *start))["streams"]) == ["x3d"]


def test_prepare_preview_and_report(trained, options, tmp_path):
    main(["prepare", *options, f"hydra.run.dir={tmp_path / 'prepared'}"])
    heights = []
    for name in ("x3d", "x3d,hf,skeleton,flow"):
        streams, folder = f"fusion.streams=[{name}]", tmp_path / str(len(name))
        main(["preview", *options, streams, "preview_clips=1", f"hydra.run.dir={folder}"])
        heights.append(Image.open(folder / "preview_1.png").height)
    assert heights[1] > heights[0]
    main(["report", str(trained), "--output", str(tmp_path / "report")])
    assert list((tmp_path / "report").glob("*.html"))


def test_a_model_that_cannot_be_had_stops_the_run_before_any_work(options, tmp_path, capsys):
    own = (f"fusion.hf.name={tmp_path / 'absent'}", f"cache_dir={tmp_path / 'cache'}")
    message = refusal(capsys, "train", *options, *own, f"hydra.run.dir={tmp_path / 'run'}")
    assert "fusion.streams=[x3d,skeleton,flow]" in message
    assert not (tmp_path / "cache").exists()


def test_the_time_limit_is_for_all_the_trainings_together(options, tmp_path, capsys):
    limit = ("trainer.max_epochs=2", "trainer.max_time={seconds:0.001}")
    assert "Continue with" in refusal(
        capsys, "train", *options, *limit, f"hydra.run.dir={tmp_path}"
    )
