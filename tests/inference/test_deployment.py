"""A finished run at work: predict, evaluate and export."""

import json
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

import viewaug
from tests.commands import manuals_onnx_scores, metrics, refusal
from viewaug.cli.main import main
from viewaug.data.split import read_table
from viewaug.runs.model import save_model
from viewaug.video.decode import probe
from viewaug.video.encode import write_video


@pytest.fixture(scope="module")
def tested(run):
    return read_table(run / "predictions.csv")


def frames_of(video):
    return viewaug.read_video(video).numpy()


def test_test_predict_and_onnx_give_a_video_the_same_scores(run, tested, exported):
    recognizer, session = viewaug.load(run), onnxruntime.InferenceSession(exported)
    facts = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    count = facts["preprocessing"]["frames"]
    for row in tested[::20].itertuples():
        prediction = recognizer.predict(row.video)
        assert (prediction.label, prediction.score) == (
            row.predicted,
            pytest.approx(float(row.score), abs=1e-5),
        )

        frames = frames_of(row.video)  # By the file's own description, as a deployer would.
        clip = frames[((np.arange(count) + 0.5) * len(frames) / count).astype(int)]
        (scores,) = session.run(None, {"video": clip.transpose(3, 0, 1, 2)[None] / np.float32(255)})
        assert dict(zip(facts["classes"], scores[0], strict=True)) == pytest.approx(
            prediction.scores, abs=1e-4
        )


def test_the_inputs_are_rebuilt_from_the_metadata_of_this_release_and_the_last(
    run, tested, exported
):
    session, video = onnxruntime.InferenceSession(exported), tested["video"][0]
    metadata = session.get_modelmeta().custom_metadata_map
    older = {k: v for k, v in json.loads(metadata["preprocessing"]).items() if k != "method"}
    expected = viewaug.load(run).predict(video).scores
    for own in (metadata, metadata | {"preprocessing": json.dumps(older)}):
        (window,) = viewaug.onnx_inputs(own, video)
        scores = zip(
            json.loads(own["classes"]), session.run(None, window.inputs)[0][0], strict=True
        )
        assert dict(scores) == pytest.approx(expected, abs=1e-4)
    with pytest.raises(viewaug.UserError, match="custom_metadata_map"):
        viewaug.onnx_inputs(str(exported), video)


def test_the_manuals_example_scores_a_real_video_as_predict_does(
    run, exported, real_data, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(exported, "model.onnx")
    shutil.copy(min(real_data.glob("hmdb_views/*/*.mp4")), "clip.mp4")
    expected = viewaug.load(run).predict("clip.mp4").scores
    assert manuals_onnx_scores() == pytest.approx(expected, abs=1e-4)


def test_the_onnx_file_stands_alone(exported):
    graph = onnx.load(exported).graph
    (video,) = graph.input
    assert video.type.tensor_type.shape.dim[0].dim_param
    assert {node.domain for node in graph.node} == {""}
    assert list(exported.parent.iterdir()) == [exported]
    assert b"site-packages" not in exported.read_bytes()


def test_export_refuses_an_existing_file(run, exported, capsys):
    assert "exists" in refusal(capsys, "export", run, exported)


def test_a_faster_copy_samples_the_same_seconds(run, tmp_path):
    ramp = [np.full((32, 32, 3), 8 * second, np.uint8) for second in range(30)]
    write_video(tmp_path / "15.mp4", ramp, 15)
    write_video(tmp_path / "60.mp4", np.repeat(ramp, 4, axis=0), 60)
    slow, fast = viewaug.load(run).predict(tmp_path)
    assert slow.scores == pytest.approx(fast.scores, abs=0.01)


def test_a_long_recording_has_a_timeline_and_scores_as_evaluate_does(run, tested, tmp_path, capsys):
    video, annotated = tmp_path / "long.mp4", tmp_path / "annotated.mp4"
    frames = np.concatenate([frames_of(video) for video in tested["video"][:12]])
    write_video(video, frames.repeat(5, 1).repeat(6, 2), 24)  # Shrunk, compressed and resampled.
    main(["predict", str(run), str(video), "--json", "--annotate", str(annotated)])
    (result,) = json.loads(capsys.readouterr().out)
    starts, ends = ([part[key] for part in result["timeline"]] for key in ("start", "end"))
    assert starts == [0, *ends[:-1]] and ends[-1] == pytest.approx(len(frames) / 24, abs=0.1)
    assert len(frames_of(annotated)) == len(frames) and probe(annotated).height > 160

    (tmp_path / "manifest.csv").write_text(
        f"video,label,view\nlong.mp4,{result['label']},1\nlong.mp4,x,2"
    )
    main(
        [
            "evaluate",
            str(run),
            "data=manifest",
            f"data.root={tmp_path}",
            f"hydra.run.dir={tmp_path}/out",
        ]
    )
    assert "1 clips of unknown classes: x" in capsys.readouterr().err
    (score,) = read_table(tmp_path / "out/predictions.csv")["score"]
    assert float(score) == pytest.approx(result["score"], abs=1e-5)
    assert metrics(tmp_path / "out")["seen"] is None  # Another dataset's camera 1.


def test_one_bad_video_is_named_and_the_others_are_scored(run, tested, tmp_path, capsys):
    for name in ("a.mp4", "c.mp4"):
        write_video(tmp_path / name, frames_of(tested["video"][0]), 12)
    (tmp_path / "b.mp4").write_text("not a video")
    with pytest.raises(SystemExit, match="1 of 3"):
        main(["predict", str(run), f"{tmp_path}/*.mp4", "--json"])
    printed = capsys.readouterr()
    assert ["label" in result for result in json.loads(printed.out)] == [True, False, True]
    assert "b.mp4" in printed.err


def test_a_moved_run_evaluates_to_its_own_scores(run, tmp_path):
    moved = shutil.copytree(run, tmp_path / "moved")
    main(["evaluate", str(moved), f"hydra.run.dir={tmp_path}/all"])
    assert metrics(tmp_path / "all") == metrics(run)
    main(["evaluate", str(moved), "protocol.test_views=[3]", f"hydra.run.dir={tmp_path}/one"])
    assert metrics(tmp_path / "one")["views"] == {"3": metrics(run)["views"]["3"]}


class Marker:
    """Leaves a file behind if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("kind", ["code", "cut", "text", "foreign", "hollow"])
def test_a_bad_model_file_is_refused_and_runs_nothing(kind, run, tmp_path, capsys):
    shutil.copy(run / "run.json", tmp_path)
    model, marker = tmp_path / "model.pt", tmp_path / "marker"
    {
        "code": lambda: torch.save(Marker(marker), model),
        "cut": lambda: model.write_bytes((run / "model.pt").read_bytes()[:9000]),
        "text": lambda: model.write_text("hello"),
        "foreign": lambda: torch.save({"state_dict": {}}, model),
        "hollow": lambda: save_model(tmp_path, "x3d", {}),
    }[kind]()
    assert "model.pt" in refusal(capsys, "predict", tmp_path, "any.mp4")
    assert "model.pt" in refusal(capsys, "export", tmp_path, tmp_path / "model.onnx")
    assert not marker.exists()


@pytest.mark.parametrize("command", ["evaluate", "train"])
def test_a_target_in_a_run_is_never_imported(command, run, tmp_path, capsys, monkeypatch):
    (tmp_path / "trap.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    copy = shutil.copytree(run, tmp_path / "run")
    config = (copy / "config.yaml").read_text()
    (copy / "config.yaml").write_text(config.replace("viewaug.data.readers.synthetic", "trap"))
    argument = copy if command == "evaluate" else f"resume={copy}"
    message = refusal(capsys, command, argument, f"hydra.run.dir={tmp_path}/out")
    assert "names the code trap.read_synthetic" in message and "imported" not in message


def test_a_model_that_is_damaged_in_the_middle_or_diverged_is_refused(run, tmp_path, capsys):
    shutil.copy(run / "run.json", tmp_path)
    content = bytearray((run / "model.pt").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2048] = bytes(2048)
    (tmp_path / "model.pt").write_bytes(content)
    assert "model.pt cannot be loaded" in refusal(capsys, "predict", tmp_path, "any.mp4")

    stored = torch.load(run / "model.pt", weights_only=True)
    next(iter(stored["payload"]["weights"].values())).fill_(torch.nan)
    torch.save(stored, tmp_path / "model.pt")
    assert "not finite" in refusal(capsys, "predict", tmp_path, "any.mp4")


def test_a_later_format_asks_for_an_upgrade(tmp_path, capsys):
    (tmp_path / "run.json").write_text('{"format": 99}')
    assert "Upgrade viewaug" in refusal(capsys, "predict", tmp_path, "any.mp4")


def test_an_annotated_video_has_a_known_format_and_even_sides(run, tmp_path, capsys):
    video = tmp_path / "odd.mp4"
    write_video(video, np.zeros((4, 33, 241, 3), np.uint8), 12)
    assert ".mp4" in refusal(capsys, "predict", run, video, "--annotate", tmp_path / "out.webm")
    assert "exists" in refusal(capsys, "predict", run, video, "--annotate", video)
    main(["predict", str(run), str(video), "--annotate", str(tmp_path / "out.mp4")])
    assert probe(tmp_path / "out.mp4").size == (242, 34 + 24)


def test_a_stage_is_not_mistaken_for_an_rgbd_run(run, tmp_path, capsys):
    shutil.copy(run / "run.json", tmp_path)
    save_model(tmp_path, "pretrain", {})
    assert "one stage" in refusal(capsys, "export", tmp_path, tmp_path / "model.onnx")
