"""From frames to events, with a model whose scores are the classes' shares of a window."""

import numpy as np
import pytest

from viewaug.events.background import BACKGROUND
from viewaug.events.finder import EventFinder, Recogniser
from viewaug.events.presence import Signs
from viewaug.events.profile import Duration, Profile
from viewaug.events.scorer import Scorer

CLASSES, FPS = [BACKGROUND, "sit", "wave"], 4
EMPTY = np.zeros((8, 8, 3), np.uint8)
PROFILE = Profile(dict.fromkeys(CLASSES[1:], Duration(4, 4)), Signs(stillness=None), margin=2)


class Shares(Scorer):
    seconds, frames = 4, 8

    def __init__(self, costly):
        self.costly, self.windows = costly, 0

    def score(self, footage, spans):
        self.windows += len(spans)
        shown = [[frame[0, 0, 0] for frame in footage.excerpt(span).frames] for span in spans]
        return np.array([0.01 + 0.97 * np.eye(3)[own].mean(0) for own in shown])


def frame_of(label):
    if label is None:
        return EMPTY
    frame = np.tile(np.uint8([0, 0, 0, 0, 200, 200, 200, 200])[:, None], (8, 1, 3))
    frame[0, 0] = CLASSES.index(label)
    return frame


def timeline(script, scorer, profile=PROFILE, hurried=(0, 0), window=None):
    model = Recogniser(CLASSES, lambda: {"only": scorer}, lambda s: s["only"], profile, bool)
    finder, found = EventFinder(model, window), []
    labels = [label for label, seconds in script for _ in range(round(seconds * FPS))]
    for number, label in enumerate(labels):
        time = number / FPS
        found += finder.push(frame_of(label), time, hurry=hurried[0] <= time < hurried[1])
    return [(e.label, e.start, e.end) for e in found + finder.flush() if e.end]


def near(*events):
    return [(label, *(pytest.approx(t, abs=1) for t in times)) for label, *times in events]


@pytest.mark.parametrize("costly", [False, True])
@pytest.mark.parametrize("comes", [BACKGROUND, "wave"])
def test_a_visit_owes_nothing_to_the_one_before(costly, comes):
    script = [(BACKGROUND, 4), ("sit", 4), (None, 60), (comes, 4), (None, 9)]
    expected = near(("sit", 4, 8), ("wave", 68, 72))[: 1 + (comes == "wave")]
    assert timeline(script, Shares(costly)) == expected


@pytest.mark.parametrize("seconds", [6, 7, 13])
def test_an_event_may_outlast_its_window_by_any_time(seconds):
    script = [(BACKGROUND, 5), ("sit", seconds), (BACKGROUND, 9)]
    assert timeline(script, Shares(False)) == near(("sit", 5, 5 + seconds))


def test_nothing_is_found_before_the_first_window_has_been_scored():
    profile = Profile(PROFILE.durations, PROFILE.signs, margin=0)
    assert timeline([(BACKGROUND, 30)], Shares(False), profile, window=10) == []


def test_footage_that_was_skipped_belongs_to_no_event():
    script = [(None, 38), ("sit", 12), (None, 9)]
    ((label, start, end),) = timeline(script, Shares(False), hurried=(13, 41))
    assert (label, start >= 38, end) == ("sit", True, pytest.approx(50, abs=2.5))


def test_a_costly_model_gets_more_windows_only_where_its_answer_changes():
    steady, changing = Shares(True), Shares(True)
    timeline([("sit", 40)], steady)
    assert len(timeline([("sit", 4), (BACKGROUND, 6)] * 4, changing)) == 4
    assert steady.windows == 20 < changing.windows < 40
