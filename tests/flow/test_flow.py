"""A textured block that moves over a textured scene, which may pan."""

import cv2
import numpy as np
import pytest
import torch

import viewaug
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.events.footage import Footage
from viewaug.methods.flow.descriptor import describe
from viewaug.methods.flow.fields import CELLS, Flow
from viewaug.video.decode import iter_frames
from viewaug.video.encode import write_raw_video

SIDE = 80
STEPS = {"rise": (0, -20), "sink": (0, 20), "pass": (20, 0)}
"""Pixels a second."""


def film(path, speed, pan=0, fps=10, seconds=1.0, seed=0):
    noise = np.random.default_rng(seed).uniform(0, 255, (2, 20, 40, 3)).astype(np.uint8)
    scene, block = (cv2.resize(each, (2 * SIDE, SIDE)) for each in noise)
    frames = []
    for time in np.arange(round(fps * seconds)) / fps:
        left, top = np.rint(24 + np.multiply(speed, time % 1 - 0.5)).astype(int)
        picture, shift = scene.copy(), round(pan * time)
        picture[top : top + 32, left + 10 : left + 42] = block[:32, :32]
        frames.append(picture[:, shift : shift + SIDE])
    write_raw_video(path, np.array(frames), fps)
    return Clip(path, "", "")


def fields_of(clip):
    (cached,) = Cache(None).get(Flow(None), [clip])
    return next(cached.windows(4))[2].astype(float)


@pytest.mark.parametrize(("pan", "fps"), [(0, 10), (20, 10), (0, 30)])
def test_the_flow_is_the_persons_speed_whatever_the_pan_and_the_frame_rate(pan, fps, tmp_path):
    fields = fields_of(film(tmp_path / "clip.avi", (0, 20), pan, fps)).mean(0) * SIDE
    assert fields[7:9, 8:10].mean((0, 1)) == pytest.approx([0, 20], abs=3)
    assert np.abs(fields[:, 0]).mean() < 2


def test_a_mirror_changes_nothing_and_reversed_time_does():
    fields = np.random.default_rng(0).normal(size=(9, CELLS, CELLS, 2)).astype(np.float16)
    rows = describe([fields, fields[:, :, ::-1] * np.float16([-1, 1]), fields[::-1]])
    for plain, mirrored, _ in rows.values():
        torch.testing.assert_close(plain, mirrored)
    assert not torch.allclose(*rows["rows.wave_1"][::2], atol=1e-3)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One clip is a single frame, and so has no flow."""
    home, rows = tmp_path_factory.mktemp("flow"), ["video,label,view,subject"]
    for number, label in enumerate(list(STEPS) * 5):
        way, seconds = (-1 if label == "pass" and number > 11 else 1), 1 if number else 0.1
        speed = np.multiply(STEPS[label], way)
        clip = film(home / f"{number}.avi", speed, seconds=seconds, seed=number)
        rows.append(f"{clip.video.name},{label},{'porch' if number > 11 else 'hall'},{number}")
    (home / "clips.csv").write_text("\n".join(rows))
    protocol = {"train_views": ["hall"], "test_share": 0, "val_share": 0}
    keys = {"model": "flow", "model.people": False, "clip.seconds": 1, "protocol": protocol}
    return viewaug.train(data=home / "clips.csv", output=home / "run", logger="none", **keys)


def test_it_learns_directions_and_their_mirror_images(run):
    assert run.metrics["unseen"]["accuracy"] == 1


def test_files_frames_in_memory_and_onnx_score_alike(run, tmp_path):
    import onnxruntime

    clip, model = film(tmp_path / "long.avi", (4, 9), seconds=2), viewaug.load(run.folder).model
    windows = list(model.score_windows(clip, Cache(None), None))
    expected = np.array([window.scores for window in windows])
    assert [window[:2] for window in windows] == [(0, 1), (1, 2)]

    footage = Footage(15, None, list(np.arange(20) / 10), list(iter_frames(clip.video)))
    in_memory = model.scorers()["flow"].score(footage, [(0, 1), (1, 2)])
    np.testing.assert_allclose(in_memory, expected, atol=1e-4)

    model.export(path := tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(path)
    metadata = session.get_modelmeta().custom_metadata_map
    exported = [
        session.run(None, w.inputs)[0][0] for w in viewaug.onnx_inputs(metadata, clip.video)
    ]
    np.testing.assert_allclose(exported, expected, atol=1e-4)
