"""From the scores of moments to events."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewaug.events.background import BACKGROUND
from viewaug.events.decoder import Decoder
from viewaug.events.pool import ladder
from viewaug.events.profile import Duration, Profile

CLASSES = [BACKGROUND, "enter", "meal"]
PROFILE = Profile({"enter": Duration(1.8, 2), "meal": Duration(900, 1200)})
STEP = 0.25


def notices(script, profile=PROFILE):
    """Each with the time at which it came. A script has a class or None, and its seconds."""
    decoder, time, found = Decoder(CLASSES, profile), 0.0, []
    for label, seconds in script:
        scores = label and np.where(np.array(CLASSES) == label, 0.9, 0.05)
        for _ in range(round(seconds / STEP)):
            time += STEP
            found += [(event, time) for event in decoder.push(time - STEP, time, scores)]
    return found + [(event, time) for event in decoder.flush()]


def timeline(script, profile=PROFILE):
    return [(e.label, e.start, e.end) for e, _ in notices(script, profile) if e.end is not None]


def test_a_two_second_entry_and_a_twenty_minute_meal_both_come_out_whole():
    doubts = [("meal", 280), (BACKGROUND, 20), ("meal", 290), (None, 5), ("meal", 305)]
    script = [(None, 5), ("enter", 2), *doubts, ("enter", 1), ("meal", 299), (None, 600)]
    assert timeline(script) == [("enter", 5, 7), ("meal", 7, 1207)]


def test_a_glimpse_of_a_class_is_no_event():
    script = [(BACKGROUND, 30), ("meal", 5), (BACKGROUND, 30), ("enter", STEP), (BACKGROUND, 30)]
    assert timeline(script) == []


def test_a_part_of_a_long_event_counts_in_a_short_video():
    assert timeline([(None, 9), ("meal", 5)], PROFILE.within(14)) == [("meal", 9, 14)]


def test_a_short_event_is_announced_promptly_beside_a_long_class():
    (began, told), (ended, told_again) = notices([(None, 5), ("enter", 2), (None, 300)])
    assert (began.end, ended.end, ended.score) == (None, 7, pytest.approx(0.9))
    assert told - 5 <= 1 and told_again - 7 <= 1


def test_an_unsure_class_is_unknown():
    sure, unsure = (Profile(PROFILE.durations, unknown=level) for level in (0.2, 0.95))
    assert timeline([("enter", 3)], sure) and not timeline([("enter", 3)], unsure)


@given(st.integers(0, 1000))
def test_any_scores_give_ordered_events_that_each_come_twice_and_in_time(seed):
    rng, time, found = np.random.default_rng(seed), 0.0, []
    decoder = Decoder(CLASSES, Profile({"enter": Duration(1, 2), "meal": Duration(6, 9)}))
    for scores in rng.dirichlet([0.5] * 3, 60).repeat(rng.integers(1, 12, 60), 0):
        time += STEP
        for event in decoder.push(time - STEP, time, scores):
            assert time - (event.end or event.start) <= decoder.delay + STEP
            found.append(event)
    found += decoder.flush()
    began, ended = found[::2], found[1::2]
    assert [(e.start, None, e.label) for e in ended] == [(e.start, e.end, e.label) for e in began]
    edges = [edge for event in ended for edge in (event.start, event.end)]
    assert edges == sorted(edges) and edges[-1] <= time
    assert all(event.seconds > 0 and 0 <= event.score <= 1 for event in ended)


@given(st.lists(st.floats(0.5, 4), min_size=1, max_size=30))
def test_every_class_has_a_window_of_about_its_length(lengths):
    misfits = np.abs(np.log(ladder(lengths, 1.2)[:, None] / lengths)).min(0)
    assert misfits.max() <= np.log(1.2) + 1e-9 and len(ladder(lengths, 1.2)) <= 6
