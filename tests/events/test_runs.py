"""Every command on untrimmed recordings, with a method from outside the package.

A white figure, which stands for a person, holds up a card whose colour is the activity.
"""

import functools
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import torch

import viewaug
from tests.commands import metrics, refusal
from viewaug.cli.main import main
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.split import read_table
from viewaug.events.footage import Footage
from viewaug.events.prediction import mean_scores
from viewaug.video.decode import iter_frames, probe
from viewaug.video.encode import write_video

FPS = 5
CARDS = {"red": (250, 0, 0), "green": (0, 250, 0), "other": (0, 0, 250)}
SCRIPT = [("empty", 3), ("red", 2), ("other", 4), ("green", 8), ("red", 2), ("empty", 3)]
ROOM = np.linspace(60, 140, 128)[None, :, None].repeat(96, 0).repeat(3, 2).astype(np.uint8)


def frames_of(script, moving=True):
    frames = []
    for label in [label for label, seconds in script for _ in range(seconds * FPS)]:
        frame, left = ROOM.copy(), 20 + moving * 3 * (len(frames) % 20)
        if label != "empty":
            frame[10:80, left : left + 24] = 255
            frame[30:60, left + 2 : left + 22] = CARDS[label]
        frames.append(frame)
    return np.array(frames)


def events_of(script):
    ends = np.cumsum([seconds for _, seconds in script]).tolist()
    rows = [(label, end - seconds, end) for (label, seconds), end in zip(script, ends, strict=True)]
    return [row for row in rows if row[0] in ("red", "green")]


def colours(clip):
    """How much of each card the clip shows."""
    frames = viewaug.read_video(clip.video, clip.start, clip.end).numpy()[:, 45].astype(int)
    return ((2 * frames - frames.sum(2, keepdims=True)) > 150).any(1).mean(0)


@dataclass
class Cards(viewaug.Method):
    """A vote of the training clips, by their nearness."""

    classes: list[str]
    known: torch.Tensor
    labels: torch.Tensor

    @classmethod
    def fit(cls, settings, split, context):
        labels = torch.tensor([split.classes.index(clip.label) for clip in split.train])
        return cls(split.classes, torch.tensor(np.array(list(map(colours, split.train)))), labels)

    def state(self):
        return vars(self)

    @classmethod
    def from_state(cls, state):
        return cls(**state)

    def score_windows(self, clip, cache, seconds):
        distances = (self.known - torch.tensor(colours(clip))).norm(dim=1)
        votes = np.bincount(self.labels, (-10 * distances).softmax(0))
        yield viewaug.Window(0, 1, votes)


@pytest.fixture(scope="module", autouse=True)
def looks():
    """The method, and a stand-in for the detector. This lists the frames that it is shown."""
    seen = []

    def detect(frame, side=None):
        seen.append(frame)
        white = np.flatnonzero(frame[15].min(1) > 230) / frame.shape[1]
        boxes = [[white[0], 0.1, white[-1], 0.85, 0.99]] if len(white) else []
        return np.float32(boxes).reshape(-1, 5)

    with pytest.MonkeyPatch.context() as patch:
        load = functools.cache(lambda *_: detect)
        patch.setattr("viewaug.data.cache.sightings.load_detector", load)
        patch.setattr("viewaug.data.cache.sightings.detector_version", lambda *_: "a white figure")
        patch.setattr("viewaug.jobs.profiling.model_at_hand", lambda name: True)
        viewaug.register_method("cards", Cards)
        yield seen


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """Of the twelve events that train, two have no label."""
    folder, rows = tmp_path_factory.mktemp("untrimmed"), ["video,label,view,subject,start,end"]
    for number, view in enumerate(["hall"] * 5 + ["porch"]):
        script = [("empty", 1 + number), *SCRIPT]
        write_video(folder / f"{number}.mp4", frames_of(script), FPS)
        for place, (label, start, end) in enumerate(events_of(script)):
            if (number, place) not in ((0, 1), (1, 0)):
                rows.append(f"{number}.mp4,{label},{view},p{number},{start},{end}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


def train(manifest, name, **more):
    protocol, output = {"train_views": ["hall"]}, manifest.parent / name
    return viewaug.train(
        data=manifest, method="cards", protocol=protocol, output=output, logger=None, **more
    )


@pytest.fixture(scope="module")
def untrimmed(manifest):
    return train(manifest, "untrimmed")


@pytest.fixture(scope="module")
def trimmed(manifest):
    return train(manifest, "trimmed", events={"background": False, "score": False})


@pytest.fixture(scope="module")
def older(trimmed):
    """As release 0.3 stored it, on a machine without its training clips."""
    folder = shutil.copytree(trimmed.folder, trimmed.folder.with_name("older"))
    (folder / "decoding.json").unlink()
    (folder / "split.csv").write_text((folder / "split.csv").read_text().replace(".mp4", ".gone"))
    return viewaug.load(folder)


def assert_events(timeline, expected, within=1.0):
    assert [event.label for event in timeline] == [label for label, *_ in expected]
    edges = np.subtract([(e.start, e.end) for e in timeline], [row[1:] for row in expected])
    assert np.abs(edges).max() <= within


def test_events_are_found_though_some_were_never_labelled(untrimmed):
    assert untrimmed.classes == ["green", "red"]
    assert_events(untrimmed.predict(frames_of(SCRIPT * 2), fps=FPS).timeline, events_of(SCRIPT * 2))
    windows = read_table(untrimmed.folder / "background.csv").query("looks_like != ''")
    assert set(windows["looks_like"]) >= {"green"}
    assert {video[-5] for video in windows["video"]} <= {"0", "1"}


def test_a_stream_gives_the_events_of_its_file_in_time_and_holds_few_frames(untrimmed, manifest):
    video, finder, found = manifest.with_name("5.mp4"), untrimmed.finder(), []
    for number, frame in enumerate(iter_frames(video)):
        for event in finder.push(frame, number / FPS):
            assert number / FPS - (event.end or event.start) <= finder.delay
            found.append(event)
        assert len(finder._footage.frames) <= 7 * FPS
    ended = [event for event in found + finder.flush() if event.end]
    assert_events(
        ended, [(e.label, e.start, e.end) for e in untrimmed.predict(video).timeline], 0.5
    )


@pytest.mark.parametrize("interruption", ["gap", "size"])
def test_a_gap_or_another_size_ends_the_open_event(untrimmed, interruption):
    finder, frames = untrimmed.finder(), frames_of([("green", 6)])
    found = [event for n, frame in enumerate(frames) for event in finder.push(frame, n / FPS)]
    later = {"gap": (frames[0], 60), "size": (frames[0, :, :100], 6)}[interruption]
    assert_events((found + finder.push(*later))[1:], [("green", 0, 6)], 0.01)


def test_train_evaluate_and_the_report_score_events(untrimmed, trimmed, tmp_path):
    events = untrimmed.metrics["events"]
    assert events["seen"]["f1"] == events["unseen"]["f1"] == events["views"]["porch"]["mAP"] == 1
    assert events["unseen"]["hours"] == pytest.approx(28 / 3600) and "events" not in trimmed.metrics
    main(["evaluate", str(untrimmed.folder), f"hydra.run.dir={tmp_path / 'scores'}"])
    assert metrics(tmp_path / "scores")["events"] == events
    main(["report", str(untrimmed.folder), "--output", str(tmp_path / "report")])
    assert "True and predicted timelines" in (tmp_path / "report/report.html").read_text()
    assert set(read_table(tmp_path / "report/event_scores.csv")["f1"]) == {"100.0"}


def test_whether_a_runs_clips_show_people_is_asked_once(trimmed, looks, tmp_path, monkeypatch):
    def looks_to_open():
        before = len(looks)
        assert viewaug.load(folder).recogniser.needs_people()
        return len(looks) - before

    folder = shutil.copytree(trimmed.folder, tmp_path / "run")
    (folder / "decoding.json").unlink()
    monkeypatch.setenv("VIEWAUG_CACHE", str(tmp_path / "cache"))
    assert looks_to_open() > 0 and looks_to_open() == 0
    monkeypatch.setenv("VIEWAUG_CACHE", str(folder / "run.json" / "unwritable"))
    assert looks_to_open() > 0


def test_evaluate_leaves_out_what_was_learned_as_background(untrimmed, manifest, tmp_path):
    missed = manifest.with_name("missed.csv")
    missed.write_text("video,label,view,start,end\n0.mp4,green,hall,11,17\n5.mp4,red,porch,9,11")
    scores = viewaug.evaluate(untrimmed, data=missed, output=tmp_path, events={"score": False})
    assert list(scores["views"]) == ["porch"]


def test_check_says_how_much_background_is_used(manifest, untrimmed, tmp_path, capsys):
    data = ["data=manifest", f"data.root={manifest}", "protocol.train_views=[hall]"]
    main(["check", *data, f"hydra.run.dir={tmp_path}"])
    windows = len(read_table(untrimmed.folder / "background.csv"))
    assert f"Background: {windows} windows from the" in capsys.readouterr().err


@pytest.mark.parametrize("seconds", [2, 40])
@pytest.mark.parametrize("name", ["trimmed", "older", "untrimmed"])
def test_a_scene_without_people_has_no_event(request, name, seconds):
    room = frames_of([("empty", seconds)])
    traffic = frames_of([("red", seconds)]).clip(max=200)
    for frames in (room, 0 * room, traffic):
        found = request.getfixturevalue(name).predict(frames, fps=FPS)
        assert (found.label, found.score, found.timeline) == (None, 0, [])


@pytest.mark.parametrize("name", ["trimmed", "older"])
def test_somebody_who_keeps_still_is_kept_and_seldom_searched_for(request, name, looks):
    run = request.getfixturevalue(name)
    looks.clear()
    found = run.predict(frames_of([("empty", 5), ("green", 35)], moving=False), fps=FPS)
    assert_events(found.timeline, [("green", 5, 40)])
    assert len(looks) < 10


def test_a_videos_label_is_one_of_its_events(trimmed):
    unwatched = frames_of([("green", 20)]).clip(max=200)  # Nobody is there.
    found = trimmed.predict(np.r_[frames_of([("red", 4)]), unwatched], fps=FPS)
    assert [event.label for event in found.timeline] == [found.label] == ["red"]


def test_a_short_video_needs_no_margin(untrimmed, tmp_path):
    file = shutil.copytree(untrimmed.folder, tmp_path / "run") / "decoding.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"margin": 10}))
    strict, script = viewaug.load(file.parent), [("red", 2), ("other", 2)]
    assert strict.predict(frames_of(script), fps=FPS).label == "red"
    assert strict.predict(frames_of(script * 3), fps=FPS).label is None


def test_the_command_says_that_there_is_no_event(trimmed, tmp_path, capsys):
    write_video(video := tmp_path / "empty.mp4", frames_of([("empty", 2)]), FPS)
    main(["predict", str(trimmed.folder), str(video)])
    assert capsys.readouterr().out.endswith("no event\n")
    main(["predict", str(trimmed.folder), str(video), "--json"])
    assert json.loads(capsys.readouterr().out)[0]["label"] is None


@pytest.mark.parametrize("change", [{"durations": {}}, {"unknown": "high"}, {"background": -1}])
def test_a_damaged_decoding_is_named(trimmed, manifest, tmp_path, capsys, change):
    file = shutil.copytree(trimmed.folder, tmp_path / "run") / "decoding.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert "decoding.json" in refusal(capsys, "predict", file.parent, manifest.with_name("0.mp4"))


def test_without_a_detector_a_noisy_dimming_room_is_empty(run):
    rng, room = np.random.default_rng(0), ROOM[::2, ::2]
    frames = np.linspace(1, 0.03, 400)[:, None, None, None] * room + rng.normal(
        0, 5, (400, *room.shape)
    )
    assert viewaug.load(run).predict(frames.clip(0, 255).astype(np.uint8), fps=FPS).label is None


def assert_windows_in_memory_score_as_a_clip(model, video, tolerance):
    info, frames = probe(video), list(iter_frames(video))
    footage = Footage(info.fps, None, [n / info.fps for n in range(len(frames))], frames)
    each = {name: own.score(footage, [(0, info.duration)]) for name, own in model.scorers().items()}
    expected = mean_scores(model.score_windows(Clip(video, "", ""), Cache(None), None))
    assert model.combine(each)[0] == pytest.approx(expected, abs=tolerance)


def test_a_network_scores_frames_in_memory_as_it_does_their_file(run):
    for video in read_table(run / "predictions.csv")["video"][:3]:
        assert_windows_in_memory_score_as_a_clip(viewaug.load(run).model, Path(video), 1e-4)
