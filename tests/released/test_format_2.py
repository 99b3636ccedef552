"""Runs that release 0.3.0 stored: a tiny X-CLIP alone, and fused with a skeleton network."""

import tarfile
from pathlib import Path

import pytest

import viewaug
from tests.fusion.test_runs import looks  # noqa: F401
from viewaug.config.request import Request
from viewaug.data.split import read_table
from viewaug.jobs.resume import continued_settings, is_unchanged
from viewaug.jobs.settings import config_of


@pytest.mark.parametrize("name", ["hf", "fusion"])
def test_it_scores_as_it_did(name, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("0.3.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("VIEWAUG_MODELS", str(tmp_path))
    then = read_table(tmp_path / name / "predictions.csv")
    then["video"] = [str(tmp_path / Path(video).name) for video in then["video"]]
    then[["video", "label", "view"]].to_csv(clips := tmp_path / "clips.csv", index=False)

    viewaug.evaluate(tmp_path / name, data=clips, output=tmp_path / "scores")
    now = read_table(tmp_path / "scores/predictions.csv")
    assert list(now["predicted"]) == list(then["predicted"])
    scores = list(map(float, then["score"]))
    assert list(map(float, now["score"])) == pytest.approx(scores, abs=1e-4)
    predicted = viewaug.load(tmp_path / name).predict(then["video"][0])
    assert predicted.score == pytest.approx(scores[0], abs=1e-4)


def test_a_resume_keeps_its_depth_size_and_float32_on_a_cpu(tmp_path):
    with tarfile.open(Path(__file__).with_name("0.3.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    settings, _ = continued_settings(tmp_path / "hf", Request.compose([], []))
    assert settings.depth.size == 384
    assert (settings.trainer.precision, settings.trainer.cpu_bfloat16) == ("auto", False)
    assert is_unchanged(tmp_path / "hf", config_of(settings))  # So it is not trained again.
