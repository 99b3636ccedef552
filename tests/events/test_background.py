"""Which unlabelled footage is learned, and what held-out scores make of it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.commands import settings_of
from viewaug.data.clip import Clip
from viewaug.data.protocol.untrimmed import untrimmed
from viewaug.data.split import Split
from viewaug.events.background import BACKGROUND, Background
from viewaug.events.profile import Profile
from viewaug.events.review import Review
from viewaug.video.info import VideoInfo
from viewaug.video.losses import Loss

INFO = VideoInfo(64, 48, 10, 100)


def clips(*spans, **more):
    return [Clip(Path("a.mp4"), "sit", "hall", start=a, end=b, **more) for a, b in spans]


def stretches(train, test=(), part="train", info=INFO):
    split = Split(list(train), [], list(test), [])
    return untrimmed(split, part, dict.fromkeys([*train, *test], info))


def test_parts_that_share_a_recording_divide_the_time_between_them():
    train, test = clips((5, 8), (20, 22), (80, 90)), clips((30, 34), (40, 60))
    assert [own.span for own in stretches(train, test)] == [(0, 26), (70, 100)]
    (tested,) = stretches(train, test, "test")
    assert tested.span == (26, 70) and tested.gaps() == [(26, 30), (34, 40), (60, 70)]
    windows = Background.of(stretches(train, test), 4).windows
    assert windows and all(window.end <= 26 or window.start >= 70 for window in windows)


def test_a_file_that_one_label_nearly_fills_is_trimmed():
    assert stretches(clips((0.2, 99.6))) == [] != stretches(clips((10, 20)))


def test_the_part_that_the_labelling_never_reached_is_not_background():
    background = Background.of(stretches(clips((2, 4), (10, 12), (15, 17))), 4)
    assert (background.seconds, background.beyond) == (2 + 6 + 3 + 6, 77)
    assert max(window.end for window in background.windows) <= 23.5
    assert "17 s that are unlabelled" in background.description
    assert "Another 77 s" in background.description


def test_a_recording_with_one_label_goes_by_the_pauses_of_the_others():
    (lone,) = (replace(clip, video=Path("b.mp4")) for clip in clips((50, 52)))
    assert Background.of(stretches([lone]), 4).seconds == 98
    assert Background.of(stretches([lone, *clips((0, 2), (5, 7))]), 4).seconds == 4 * 3


def test_windows_are_as_long_as_events_and_lie_mostly_outside_them():
    events = clips(*((start, start + 2) for start in range(0, 100, 7)))
    for window in Background.of(stretches(events), 4).windows:
        inside = sum(max(min(window.end, e.end) - max(window.start, e.start), 0) for e in events)
        assert window.end - window.start == pytest.approx(2) and inside <= 0.53


def test_no_window_is_frozen():
    info = replace(INFO, losses=(Loss(20, 60, "missing"),))
    windows = Background.of(stretches(clips((0, 2), (90, 92)), info=info), 4).windows
    assert windows and all(window.end <= 20 or window.start >= 60 for window in windows)


def test_each_boxed_person_has_a_background_while_the_other_acts():
    ann = clips((0, 2), (10, 12), subject="ann", box=(0, 0, 0.3, 1))
    ann[1] = replace(ann[1], box=(0.1, 0, 0.4, 1))
    windows = Background.of(
        stretches(ann + clips((0, 12), subject="bo", box=(0.6, 0, 1, 1))), 4
    ).windows
    assert {(window.subject, window.box) for window in windows} == {("ann", (0, 0, 0.4, 1))}


def test_only_a_manifest_learns_a_background_by_default():
    assert settings_of("data=manifest").events.background
    for choice in ("+experiment=geara", "+experiment=dahlia_view1", "+experiment=ixmas"):
        assert not settings_of(choice).events.background


def reviewed(classes, rows):
    held = [Clip(Path(f"{n}.mp4"), label, "") for n, (label, _) in enumerate(rows)]
    review = Review(classes)
    dropped = review(held, np.array([scores for _, scores in rows]))
    return [held.index(clip) for clip in dropped], review.with_thresholds(Profile({}))


def test_background_that_is_as_sure_of_a_class_as_its_own_clips_is_dropped():
    rows = [(BACKGROUND, [0.1, 0.9]), (BACKGROUND, [0.4, 0.6]), *[(BACKGROUND, [0.9, 0.1])] * 4]
    assert reviewed([BACKGROUND, "sit"], rows + [("sit", [0.2, 0.8])] * 6)[0] == [0]


def test_the_background_weighs_less_where_it_takes_held_out_events():
    def weight(event, other):
        rows = [("sit", [1 - event, event]), (BACKGROUND, [1 - other, other])] * 20
        return reviewed([BACKGROUND, "sit"], rows)[1].background

    assert weight(0.4, 0.02) < weight(0.9, 0.1) < weight(0.98, 0.6)


def test_a_faint_class_is_no_event_though_the_background_is_fainter():
    rows = [("sit", [0.1, 0.9]), (BACKGROUND, [0.9, 0.1])] * 9
    assert reviewed([BACKGROUND, "sit"], rows)[1].unknown == pytest.approx(0.225)


def test_the_margin_asks_less_of_a_model_that_is_seldom_sure():
    def margin(p, other):
        return reviewed([other, "a"], [("a", [1 - p, p])] * 9)[1].margin

    assert 0 < margin(0.6, BACKGROUND) < margin(0.99, BACKGROUND) == margin(0.999, BACKGROUND)
    assert 0 < margin(0.6, "b") < margin(0.99, "b") < margin(0.99, BACKGROUND)


def test_without_a_background_the_threshold_follows_the_held_out_scores():
    sure, unsure = (reviewed(["a", "b"], [("a", [p, 1 - p])] * 9)[1] for p in (0.99, 0.6))
    assert 0 < unsure.unknown < sure.unknown < 0.5
