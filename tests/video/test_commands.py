"""What was lost, rates and pixel shapes, from the manifest to the timeline."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import viewaug
from tests.data import fakes
from tests.rgbd.test_trajectories import sliding
from tests.video import painted
from tests.video.recorded import record, spoil
from tests.video.test_picture import tagged
from viewaug.cli import check, predict
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.settings import CameraSettings, FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.calibration import Calibration
from viewaug.data.clip import Clip, Intrinsics
from viewaug.data.survey import damage
from viewaug.data.survey.probes import Survey
from viewaug.data.survey.verify import intrinsics_of, verify
from viewaug.methods.rgbd.settings import TrajectorySettings
from viewaug.methods.rgbd.trajectories import Trajectories
from viewaug.video import noted
from viewaug.video.decode import probe


def manifest(folder, *rows, header="video,label,view,start,end"):
    fakes.put(folder / "data" / "manifest.csv", "\n".join([header, *rows]).encode())
    return folder / "data"


def write_frames(folder, count, first=0):
    folder.mkdir(parents=True)
    for number in range(count):
        Image.fromarray(painted.paint(first + number)).save(folder / f"{number}.png")
    return folder


def segments(clips):
    return [(clip.label, *(t and round(t, 2) for t in (clip.start, clip.end))) for clip in clips]


def with_gap(path):
    """An hour is missing from 4 s."""
    return record(path, [*range(100), *range(90_100, 90_200)])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """On a recording whose packets are bad from 4 s to 8 s, and folders of 12 frames a second."""
    folder = tmp_path_factory.mktemp("trained")
    rows = ["bad.mp4,sit,hall,2,10", "bad.mp4,wave,hall,5,7", "1,sit,hall,,", "2,wave,hall,,"]
    root = manifest(folder, *rows, "3,wave,yard,,")
    spoil(record(root / "bad.mp4"), [*range(100, 200)])
    for name in (1, 2, 3):
        write_frames(root / str(name), 18, 500 * name)
    return viewaug.train(
        data={"name": "manifest", "root": root, "fps": 12},
        output=folder / "run",
        cache_dir=folder / "cache",
        model="x3d_tiny",
        recipe="baseline",
        protocol={"train_views": ["hall"]},
        clip={"frames": 2, "height": 32, "width": 32},
        trainer={"max_epochs": 1, "accelerator": "cpu"},
        logger="none",
    )


def test_a_frozen_stretch_that_only_decoding_shows_is_not_trained_on(trained, monkeypatch, capsys):
    table = pd.read_csv(trained.folder / "split.csv")
    rows = table[table["video"].str.endswith("bad.mp4")].sort_values("start")
    assert rows[["start", "end"]].round(2).to_numpy().tolist() == [[2, 4], [8, 10]]
    assert set(rows["label"]) == {"sit"}

    monkeypatch.setattr(noted, "_noted", {})  # As in a later command.
    found = fakes.dataset(trained.folder.parent, "manifest", "data.fps=12").find()
    assert segments(found.clips[:2]) == [("sit", 2, 4), ("sit", 8, 10)] and not found.faults
    assert "(4.00 s to 8.00 s)" in capsys.readouterr().err


def test_check_cuts_clips_around_what_is_lost(tmp_path, capsys):
    rows = [
        "gap.mkv,sit,a,1,3606",
        "gap.mkv,lie,a,50,60",
        "cut.mkv,eat,a,1,11",
        "cut.mkv,run,a,10,12",
    ]
    root = manifest(tmp_path, *rows, "cut.mkv,all,a,,", "cut.mkv,far,a,11,14")
    with_gap(root / "gap.mkv")
    whole = record(root / "cut.mkv").read_bytes()
    (root / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    end = round(probe(root / "cut.mkv").duration, 2)

    found = fakes.dataset(tmp_path, "manifest").find()
    expected = [("sit", 1, 4), ("sit", 3604, 3606), ("eat", 1, end), ("all", None, None)]
    assert segments(found.clips) == expected
    assert len(found.faults) == 1 and "ends at 14 s" in found.faults[0]
    said = capsys.readouterr().err
    assert "gap.mkv: frames are missing (4.00 s to 3604.00 s)" in said
    assert "cut.mkv: the file is cut short" in said and "Left out 2 clips" in said


@pytest.mark.parametrize(
    ("small", "said"), [(1e9, "damaged (1.20 s to 1.24 s)"), (1e6, "not decoded")]
)
def test_check_decodes_a_small_dataset(tmp_path, monkeypatch, capsys, small, said):
    monkeypatch.setattr(damage, "_SMALL", small)
    root = manifest(tmp_path, "bad.mp4,sit,a,,", "b.mp4,eat,a,,")
    spoil(record(root / "bad.mp4", range(50)), [30]), record(root / "b.mp4", range(9))
    request = fakes.request(tmp_path, "manifest", "protocol.train_views=all")
    check.check(request, tmp_path / "run", check.show)
    assert said in capsys.readouterr().err


@pytest.mark.parametrize("known", [True, False])
def test_a_frozen_stretch_is_never_labelled(trained, tmp_path, capsys, known):
    path = tmp_path / "a.mp4"
    with_gap(path) if known else spoil(record(path), range(100, 200))
    resumes = 3604 if known else 8
    timeline = trained.predict(path).timeline
    assert all(part.end <= 4.001 or part.start >= resumes - 0.001 for part in timeline)
    assert sum(part.end - part.start for part in timeline) == pytest.approx(8, abs=0.1)
    assert f"(4.00 s to {resumes}.00 s)" in capsys.readouterr().err


def test_what_check_passes_is_scored(trained, tmp_path, capsys):
    path = spoil(record(tmp_path / "bad.mp4"), [124])
    assert verify([Clip(path, "sit", "hall")], ["rgb"], Survey(tmp_path / "memo.json"))[1] == []
    timeline = viewaug.load(trained.folder, window=1).predict(path).timeline
    assert sum(part.end - part.start for part in timeline) == pytest.approx(12)
    assert "frames are damaged (4.96 s to 5.00 s)" in capsys.readouterr().err


def test_a_folder_is_scored_at_the_rate_given_or_else_the_trained_one(trained, tmp_path, capsys):
    folder = write_frames(tmp_path / "frames", 18)
    for options, seconds in {(): 1.5, ("--fps", "9"): 2}.items():
        predict.main([str(trained.folder), str(folder), "--json", *options])
        assert json.loads(capsys.readouterr().out)[0]["timeline"][-1]["end"] == seconds


def test_a_rows_rate_comes_before_the_configs(tmp_path):
    rows = ["1,sit,a,9", "2,sit,a,", "a.mp4,sit,a,"]
    root = manifest(tmp_path, *rows, header="video,label,view,fps")
    write_frames(root / "1", 18), write_frames(root / "2", 18, 50), record(root / "a.mp4", range(9))
    clips = fakes.dataset(tmp_path, "manifest", "data.fps=12").find().clips
    cached = Cache(tmp_path / "cache").get(Frames(FrameSettings()), clips)
    assert [clip.source.duration for clip in cached] == pytest.approx([2, 1.5, 0.36])


def test_eighteen_frames_of_nucla_last_long_enough_for_trajectories(tmp_path):
    folder = tmp_path / "data" / "view_1" / "a01_s01_e00"
    folder.mkdir(parents=True)
    for number, frame in enumerate(sliding(np.outer(range(18), [0.8, -0.6]))):
        Image.fromarray(frame).save(folder / f"frame_{number}_tc_{number}_rgb.jpg", quality=95)
    (clip,) = fakes.dataset(tmp_path, "nucla").find().clips
    (cached,) = Cache(None).get(Frames(FrameSettings()), [clip])
    assert (cached.fps, cached.count) == (12, 18)
    product = Trajectories(TrajectorySettings(short_side=64))
    assert len(product.compute(clip)) > 100
    assert not len(product.compute(replace(clip, fps=30)))


@pytest.mark.parametrize("given", ["clip", "camera", "dataset", "none"])
@pytest.mark.parametrize("turned", [False, True])
def test_intrinsics_are_stretched_with_the_pixels(tmp_path, given, turned):
    def narrow(number):
        return painted.paint(number, 64, 4)

    setup = tagged((0, 1, -1, 0) if turned else (1, 0, 0, 1), aspect=2)
    clip = Clip(record(tmp_path / "a.mp4", range(3), picture=narrow, setup=setup), "sit", "hall")
    focal = 48 / np.tan(np.radians(30))  # A field of view of 60 degrees.
    lens = (focal, focal / 2, 31.5, 23.5) if turned else (focal / 2, focal, 23.5, 31.5)
    if given == "clip":
        clip = Clip(clip.video, "sit", "hall", intrinsics=Intrinsics(*lens))
    elif given == "dataset":
        calibration = Calibration(*lens, *((64, 48) if turned else (48, 64)))
        (found,) = intrinsics_of([clip], Survey(tmp_path / "memo.json"), calibration)
        clip = Clip(clip.video, "sit", "hall", intrinsics=found)
    camera = CameraSettings(intrinsics=lens if given == "camera" else None)
    (cached,) = Cache(None).get(Frames(FrameSettings(), camera), [clip])
    cx, cy = (31.5, 47.5) if turned else (47.5, 31.5)
    assert cached.size == ((64, 96) if turned else (96, 64))
    assert np.allclose(cached.intrinsics([0]), [[focal, 0, cx], [0, focal, cy], [0, 0, 1]])
