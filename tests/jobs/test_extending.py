"""Methods and backbones from outside the package."""

import json
from unittest.mock import patch

import numpy as np
import pytest
from torch import nn

import viewaug
from tests.commands import KEYWORDS, metrics, toy_network
from tests.jobs.toy_method import Histogram, NearestMean
from viewaug.cli.main import main
from viewaug.models.registry import BACKBONES
from viewaug.video.encode import write_video


@pytest.fixture
def lights(tmp_path):
    rng = np.random.default_rng(0)
    for view in ("hall", "yard"):
        for label, level in {"dark": 40, "bright": 200}.items():
            for number in range(4):
                frames = rng.integers(level - 30, level + 30, (4, 16, 16, 3), np.uint8)
                write_video(tmp_path / f"data/{view}/{label}/{number}.mp4", frames, 8)
    return tmp_path / "data"


def test_every_command_works_with_a_method_from_one_file(lights, tmp_path, capsys):
    viewaug.register_method("nearest", NearestMean)
    data = ["data=folders", f"data.root={lights}", "protocol.train_views=[hall]", "logger=none"]
    main(["prepare", *data, "method=nearest", "bins=4", f"hydra.run.dir={tmp_path}/prepared"])
    with patch.object(Histogram, "compute", side_effect=AssertionError):
        main(["train", *data, "method=nearest", "bins=4", f"hydra.run.dir={tmp_path}/run"])
        main(["evaluate", f"{tmp_path}/run", f"hydra.run.dir={tmp_path}/scores"])
    assert metrics(tmp_path / "run")["unseen"]["accuracy"] == 1
    assert metrics(tmp_path / "scores") == metrics(tmp_path / "run")
    assert viewaug.load(tmp_path / "run").model.means.shape == (2, 4)

    main(["report", f"{tmp_path}/run", "--output", f"{tmp_path}/report"])
    assert "100.0" in (tmp_path / "report/summary.csv").read_text()
    capsys.readouterr()
    main(["predict", f"{tmp_path}/run", f"{lights}/yard/dark/0.mp4", "--json"])
    assert json.loads(capsys.readouterr().out)[0]["label"] == "dark"
    with pytest.raises(viewaug.UserError, match="cannot be exported"):
        viewaug.load(tmp_path / "run").export(tmp_path / "model.onnx")


def test_a_registered_backbone_takes_virtual_views_and_is_stored_by_name(tmp_path, monkeypatch):
    monkeypatch.setattr(BACKBONES, "_added", {})
    viewaug.register_backbone("mine", toy_network)
    run = viewaug.train(**KEYWORDS, model="mine", recipe="paper", block=1, output=tmp_path / "run")
    frames = np.zeros((8, 32, 32, 3), np.uint8)
    expected = run.predict(frames, fps=12).score
    assert (run.folder / "virtual_views.png").exists()

    monkeypatch.setattr(BACKBONES, "_added", {})
    with pytest.raises(viewaug.UserError, match=r"no backbone 'mine'.*register_backbone"):
        viewaug.load(run.folder)

    installed = tmp_path / "mine-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: mine\nVersion: 1")
    (installed / "entry_points.txt").write_text(
        "[viewaug.backbones]\nmine = tests.commands:toy_network"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(vars(BACKBONES), "_installed")
    assert viewaug.load(run.folder).predict(frames, fps=12).score == expected
    del BACKBONES._installed


@pytest.mark.parametrize(
    ("build", "message"),
    [(lambda classes: nn.Linear(3, classes), "needs `blocks`"), (lambda _: toy_network(3), "8")],
)
def test_a_backbone_that_does_not_fit_is_refused(build, message, tmp_path):
    viewaug.register_backbone("misfit", build)
    with pytest.raises(viewaug.UserError, match=message):
        viewaug.train(**KEYWORDS, model="misfit", recipe="baseline", output=tmp_path)


def test_a_backbone_of_two_blocks_trains_where_no_view_needs_more(tmp_path, monkeypatch):
    def short(classes):
        stem, *_, head = toy_network(classes)["blocks"]
        return nn.ModuleDict({"blocks": nn.ModuleList([stem, head])})

    monkeypatch.setattr(BACKBONES, "_added", {})
    viewaug.register_backbone("short", short)
    assert viewaug.train(**KEYWORDS, model="short", recipe="baseline", output=tmp_path).classes
