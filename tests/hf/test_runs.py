"""`model=hf` through the commands, on small saved models."""

import shutil

import huggingface_hub
import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch

import viewaug
from tests.commands import metrics, refusal, settings_of, train
from tests.hf.scenes import scene
from tests.perception import tiny_models
from viewaug.cli.main import main
from viewaug.errors import UserError

STEPS = {"A001": (0, -2), "A002": (0, 2)}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """One subject rises or sinks, five times for each camera, in portrait video."""
    folder, rows = tmp_path_factory.mktemp("footage"), []
    for label, step in STEPS.items():
        for view, grey in {"hall": 90, "yard": 130}.items():
            for take in range(5):
                box = 20 + 9 * take, 50 - 5 * step[1], 20, 40
                path = folder / f"{label}_{view}_{take}.nut"
                rows.append((scene(path, (100, 160), box, step, grey=grey).video, label, view))
    rows.append((scene(folder / "empty.nut", (100, 160), None).video, "A001", "hall"))
    table = pd.DataFrame(rows, columns=["video", "label", "view"]).assign(subject="ann")
    table.to_csv(folder / "clips.csv", index=False)
    return folder / "clips.csv"


@pytest.fixture
def own(models, manifest, looks):
    """The overrides of a run on that footage."""
    footage = ["data=manifest", f"data.root={manifest}", "protocol.train_views=[hall]"]
    return ["model=hf", f"model.name={models['xclip']}", f"crop.weights={models['detr']}", *footage]


def payload(run):
    return torch.load(run / "model.pt", weights_only=True)["payload"]


def test_the_virtual_view_is_off_until_it_is_asked_for():
    assert not settings_of("model=hf").tunes
    assert settings_of("model=hf", "max_angle=30").turns
    assert settings_of("model=hf", "recipe=paper").turns
    with pytest.raises(UserError, match="block must be from 0 to 3"):
        settings_of("model=hf", "max_angle=30", "block=input")


def test_the_order_of_time_is_learnt_and_a_second_run_loads_no_model(own, tmp_path, monkeypatch):
    first = train(tmp_path / "first", *own)
    assert metrics(first)["unseen"]["accuracy"] >= 0.9
    assert metrics(first)["head"]["trust"] == 0

    monkeypatch.setattr("viewaug.models.towers.xclip.read_weights", None)
    monkeypatch.setattr("viewaug.data.cache.sightings.load_detector", None)
    second = train(tmp_path / "second", *own)
    assert (first / "predictions.csv").read_text() == (second / "predictions.csv").read_text()


def test_the_test_predict_and_onnx_agree(own, tmp_path):
    model = f"model.name={tiny_models.xclip(tmp_path / 'xclip', layers=1)}"  # It traces faster.
    run = viewaug.load(train(tmp_path / "run", *own, model, "model.precision=float32"))
    row = pd.read_csv(run.folder / "predictions.csv").iloc[0]
    assert run.predict(row.video).score == pytest.approx(row.score, abs=1e-4)

    run.export(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    for name, box in {"someone": (20, 20, 20, 40), "nobody": None}.items():
        video = scene(tmp_path / f"{name}.nut", box=box, step=(1, 0), frames=80).video
        windows = list(viewaug.onnx_inputs(metadata, video))
        assert [(window.start, window.end) for window in windows] == [(0, 4), (4, 8)]
        scores = np.mean([session.run(None, window.inputs)[0][0] for window in windows], axis=0)
        predicted = run.predict(video).scores
        np.testing.assert_allclose(scores, [predicted[name] for name in run.classes], atol=1e-3)


@pytest.mark.parametrize("family", ["videomae", "timesformer", "vjepa2"])
def test_other_families_train_a_layer_under_a_view(own, models, manifest, tmp_path, family):
    tuned = [f"model.name={models[family]}", "model.train_layers=1", "recipe=affine"]
    run = train(tmp_path / "run", *own, *tuned)
    assert {name.split(".")[1] for name in payload(run)["trained"]} == {"3"}
    assert viewaug.load(run).predict(manifest.with_name("A002_hall_0.nut")).label == "A002"


def test_training_layers_under_a_view_with_depth_resumes_exactly(models, tmp_path):
    tuned = ["model=hf", f"model.name={models['xclip']}", "model.people=false", "max_angle=40"]
    tuned += ["model.train_layers=2", "optim.warmup_epochs=0"]
    whole = train(tmp_path / "whole", *tuned, "trainer.max_epochs=2")
    halted = train(tmp_path / "halted", *tuned)
    after_one = payload(halted)["trained"]
    train(halted, *tuned, "resume=true", "trainer.max_epochs=2")
    for part in (lambda p: p["trained"], lambda p: p["head"]["weights"]):
        torch.testing.assert_close(part(payload(halted)), part(payload(whole)), atol=0, rtol=0)
    name = "layers.2.mlp.fc1.weight"
    assert not torch.equal(after_one[name], payload(whole)["trained"][name])


def test_preview_evaluate_and_report(own, tmp_path):
    main(["preview", *own, "preview_clips=1", f"hydra.run.dir={tmp_path / 'preview'}"])
    assert len(list((tmp_path / "preview").glob("*.png"))) == 1
    run = train(tmp_path / "run", *own)
    assert viewaug.evaluate(run, output=tmp_path / "scores")["unseen"] == metrics(run)["unseen"]
    main(["report", str(run), "--output", str(tmp_path / "report")])
    assert list((tmp_path / "report").glob("*.html"))


def test_a_run_refuses_other_pretrained_weights(own, models, manifest, tmp_path):
    folder = shutil.copytree(models["xclip"], tmp_path / "xclip")
    run = train(tmp_path / "run", *own, f"model.name={folder}")
    tiny_models.xclip(folder, seed=1)
    with pytest.raises(UserError, match="other weights than when this run was trained"):
        viewaug.load(run).predict(manifest.with_name("empty.nut"))


@pytest.mark.parametrize("lacks", ["everything", "weights"])
def test_a_model_that_cannot_be_had_stops_the_run_first(
    own, models, looks, tmp_path, monkeypatch, capsys, lacks
):
    def offline(*arguments, **options):
        raise OSError("no network")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    name = "someone/absent"
    if lacks == "weights":
        weights = shutil.ignore_patterns("*.safetensors")
        name = shutil.copytree(models["xclip"], tmp_path / "xclip", ignore=weights)
    places = f"cache_dir={tmp_path / 'cache'}", f"hydra.run.dir={tmp_path / 'run'}"
    message = refusal(capsys, "train", *own, f"model.name={name}", "logger=none", *places)
    assert "VIEWAUG_MODELS" in message and "model=x3d_tiny" in message and not looks
