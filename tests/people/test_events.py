"""Each person's own events, from frames as they come and from the command line."""

import gc
import json
import weakref

import numpy as np
import pytest

import viewaug
from tests.people.figures import BLUE, RED, picture, shares, shows
from viewaug.cli.main import main
from viewaug.data.cache.framing import cut
from viewaug.data.readers.manifest import read_manifest
from viewaug.events.crowd import CrowdFinder
from viewaug.events.finder import Recogniser
from viewaug.events.profile import Duration, Profile
from viewaug.events.scorer import Scorer
from viewaug.video.encode import write_video

FPS, CLASSES = 10, ["blue", "red"]


class ColourScorer(Scorer):
    """It names the colour under the box that it is given."""

    seconds, frames = 1.0, 4

    def score(self, footage, spans):
        rows = []
        for frames, info, grid, people in map(footage.excerpt, spans):
            middle = len(frames) // 2
            crop = cut(frames[middle], people.windows(info, grid, 0)[middle])
            rows.append([1.0 + shows(crop, colour).sum() for colour in (BLUE, RED)])
        return np.array(rows) / np.sum(rows, axis=1, keepdims=True)


@pytest.fixture
def finder(blocks):
    profile = Profile(dict.fromkeys(CLASSES, Duration(1, 1)), unknown=0.5)
    scorers, combine = lambda: {"": ColourScorer()}, lambda each: each[""]
    return CrowdFinder(Recogniser(CLASSES, scorers, combine, profile, lambda: True))


def scene(time):
    """Red stands throughout. Blue comes at 3 s, walks away from them, and is gone at 7 s."""
    return picture((RED, 20), *[(BLUE, 150 + 30 * (time - 3))] * (3 <= time < 7))


def watch(finder, frames, seconds, start=0, hurry=lambda time: False):
    """Each notice, and when it came."""
    times = (start + np.arange(seconds * FPS) / FPS).tolist()
    return [(t, event) for t in times for event in finder.push(frames(t), t, hurry(t))]


def ended(finder, notices):
    return [event for event in [*(event for _, event in notices), *finder.flush()] if event.end]


def test_everyone_has_their_own_events_announced_in_time(finder):
    notices = watch(finder, scene, 14)
    said = [(event.person, event.label, event.end is None) for _, event in notices]
    assert said == [(1, "red", True), (2, "blue", True), (2, "blue", False)]
    assert all(time - (event.end or event.start) <= finder.delay for time, event in notices)
    blue, (red,) = notices[-1][1], finder.flush()
    assert (blue.start, blue.end, red.start, red.end) == pytest.approx((3, 7, 0, 14), abs=0.3)
    assert blue.box == pytest.approx(shares(150, 255), abs=0.01)
    assert red.box == pytest.approx(shares(20), abs=0.01)


def test_a_long_events_box_has_the_whole_walk_though_the_frames_are_forgotten(finder):
    first = picture((RED, 20))
    held = weakref.ref(first)
    finder.push(first, -0.1)
    del first
    watch(finder, lambda time: picture((RED, 20 + 10 * min(time, 5))), 30)
    gc.collect()
    assert held() is None and len(finder._people[1]._route) < 20
    assert finder.flush()[0].box == pytest.approx(shares(20, 70), abs=0.01)


@pytest.mark.parametrize(("hidden", "events"), [(1, 1), (5, 2)])
def test_someone_hidden_keeps_their_number_and_only_a_long_absence_splits_their_event(
    finder, hidden, events
):
    notices = watch(finder, lambda t: picture(*[(RED, 100)] * (not 3 <= t < 3 + hidden)), 12)
    whole = ended(finder, notices)
    assert [event.person for event in whole] == [1] * events


def test_a_hurry_runs_no_detector_and_splits_no_event(finder):
    looks = []
    finder.on_step = lambda _, step: looks.append(step.time)
    watch(finder, lambda time: picture((RED, 20)), 10, hurry=lambda time: 2 < time < 7)
    (event,) = finder.flush()
    assert (event.start, event.end) == (0, 10) and not [time for time in looks if 2 < time < 7]


def test_after_a_gap_nobody_has_an_earlier_number(finder):
    notices = watch(finder, scene, 2) + watch(finder, scene, 2, start=60)
    whole = ended(finder, notices)
    assert [(event.person, event.start, event.end) for event in whole] == [(1, 0, 2), (2, 60, 62)]


def test_the_command_prints_exports_and_draws_each_person(run, blocks, tmp_path, capsys):
    video, drawn, table = (tmp_path / name for name in ("a.mp4", "drawn.mp4", "manifest.csv"))
    write_video(video, (scene(2 + number / FPS) for number in range(4 * FPS)), FPS)
    outputs = ["--annotate", drawn, "--format", "csv", "--output", table]
    main(list(map(str, ["predict", run, video, "--people", "--json", *outputs])))
    timeline = json.loads(capsys.readouterr().out)[0]["timeline"]
    assert {event["person"] for event in timeline} == {1, 2}
    assert [list(clip.box) for clip in read_manifest(table)] == [e["box"] for e in timeline]

    main(["watch", str(run), str(video), "--people"])
    watched = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    whole = sorted((e for e in watched if e["end"]), key=lambda e: (e["start"], e["person"]))
    assert len(watched) == 2 * len(whole) and len(whole) == len(timeline)
    for seen, predicted in zip(whole, timeline, strict=True):
        assert seen == predicted | {"score": pytest.approx(predicted["score"])}

    before, after = viewaug.read_video(video).int(), viewaug.read_video(drawn).int()
    marked = (after - before).abs().amax(3) > 40
    assert marked[:, 70, 20].all() and not marked[:, 70, 32].any()
    assert marked[30, 70, 210] and not marked[0, :, 150:].any()

    main(["predict", str(run), str(video), "--people"])
    assert "person  score" in capsys.readouterr().out
    empty = viewaug.load(run).predict(np.stack([picture()] * FPS), fps=FPS, people=True)
    assert (empty.label, empty.timeline, empty.people) == (None, [], {})
