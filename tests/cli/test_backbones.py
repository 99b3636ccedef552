"""Every command on a run of an image network, whose starting weights are no longer to be had."""

import pytest
import timm
import torch

import viewaug
from tests.commands import assert_same_weights, metrics, refusal, settings_of, small, train
from viewaug.cli.main import main
from viewaug.data.split import read_table

SETTINGS = {
    "test_resnet": ["recipe=robust", "model.min_size=32"],
    "test_vit": ["recipe=paper", "model.min_size=48"],
}


@pytest.fixture(scope="module", params=SETTINGS)
def runs(request, tmp_path_factory):
    """The model's name, a run of one epoch, and one of two."""
    name, folder = request.param, tmp_path_factory.mktemp("timm")
    torch.manual_seed(0)
    torch.save(timm.create_model(name).state_dict(), file := folder / "start.pt")
    overrides = ["model=timm", f"model.name=timm/{name}", f"model.weights={file}", *SETTINGS[name]]
    overrides.append("data.subjects=2")
    short, long = (train(folder / f"{n}", *overrides, f"trainer.max_epochs={n}") for n in (1, 2))
    file.unlink()
    return name, short, long


def test_a_resumed_run_equals_an_unbroken_one(runs, tmp_path):
    _, short, long = runs
    main(["train", f"resume={short}", "trainer.max_epochs=2", f"hydra.run.dir={tmp_path}"])
    assert_same_weights(tmp_path, long)


def test_predict_and_evaluate_agree_with_the_test(runs, tmp_path):
    *_, run = runs
    main(["evaluate", str(run), f"hydra.run.dir={tmp_path}"])
    assert metrics(tmp_path) == metrics(run)
    row = read_table(run / "predictions.csv").iloc[0]
    prediction = viewaug.load(run).predict(row["video"])
    assert prediction.label == row["predicted"]
    assert prediction.score == pytest.approx(float(row["score"]), abs=1e-3)


def test_export_agrees_with_pytorch(runs, tmp_path):
    assert viewaug.load(runs[-1]).export(tmp_path / "model.onnx") < 1e-4


def test_a_report_names_the_backbone(runs, tmp_path):
    name, _, run = runs
    main(["report", str(run), "--output", str(tmp_path)])
    assert name in (tmp_path / "summary.csv").read_text()


@pytest.mark.parametrize("command", ["train", "prepare", "preview"])
def test_an_unknown_name_stops_before_any_cache(command, tmp_path, capsys):
    places = [f"cache_dir={tmp_path / 'cache'}", f"hydra.run.dir={tmp_path / 'run'}"]
    message = refusal(capsys, command, *small("model=timm", "model.name=resnet_18", *places))
    assert "Did you mean resnet18" in message
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("typed", "last"), [("block=input", 2), ("block=4", 4), ("model.last_block=1", 1)]
)
def test_the_network_reaches_as_far_as_its_virtual_view(typed, last):
    network = settings_of("model=timm", "model.weights=null", typed).backbone.build(2, (64, 64))
    assert len(network.blocks) == last + 2
