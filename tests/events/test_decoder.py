"""From the scores of windows to events."""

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
SHORT = {"enter": Duration(1, 2), "meal": Duration(6, 9)}
STEP, SUITED = 0.25, [2.0, 4.0]


def decoded(windows, profile):
    """Each notice with the time at which it came."""
    decoder, found = Decoder(CLASSES, profile, SUITED), []
    for number, scores in enumerate(windows, 1):
        time = number * STEP
        found += [(event, time) for event in decoder.push(time - STEP, time, scores)]
    return found + [(event, time) for event in decoder.flush()]


def notices(script, profile=PROFILE):
    """A script has a class or None, and its seconds. A window's scores follow its contents."""
    labels = [label for label, seconds in script for _ in range(round(seconds / STEP))]
    shown = np.array([np.array(CLASSES) == (label or BACKGROUND) for label in labels])

    probes = Decoder(CLASSES, profile, SUITED).probes

    def windows(moment):
        spans = [
            (moment + (ahead - length) / STEP, moment + ahead / STEP) for length, ahead in probes
        ]
        shares = [shown[max(round(start), 0) : round(stop)].mean(0) for start, stop in spans]
        return 0.05 + 0.85 * np.array(shares)

    return decoded([label and windows(n) for n, label in enumerate(labels, 1)], profile)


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
    assert told == told_again == 7 + STEP


def test_a_short_event_amid_other_activity_is_the_window_that_fits_it():
    script = [(BACKGROUND, 9), ("enter", 2), (BACKGROUND, 9)]
    (began, told), (ended, told_again) = notices(script, Profile(PROFILE.durations, margin=2))
    assert (began.start, ended.end) == (9, 11)
    assert max(told - 9, told_again - 11) <= 2 + 4.5


def test_the_margin_holds_back_a_short_event_and_not_a_long_one():
    strict = Profile(PROFILE.durations, margin=3)
    assert timeline([("enter", 2), (None, 9), ("meal", 300)], strict) == [("meal", 11, 311)]


def test_an_unsure_class_is_unknown():
    sure, unsure = (Profile(PROFILE.durations, unknown=level) for level in (0.2, 0.95))
    assert timeline([("enter", 3)], sure) and not timeline([("enter", 3)], unsure)


@given(st.integers(0, 1000))
def test_any_scores_give_ordered_events_that_each_come_twice_and_in_time(seed):
    rng, profile = np.random.default_rng(seed), Profile(SHORT)
    windows = rng.dirichlet([0.5] * 3, (60, 2)).repeat(rng.integers(1, 12, 60), 0)
    told = decoded([None if rng.random() < 0.03 else own for own in windows], profile)
    delay = Decoder(CLASSES, profile, SUITED).delay
    assert all(time - (event.end or event.start) <= delay + STEP for event, time in told)
    found, time = [event for event, _ in told], len(windows) * STEP
    began, ended = found[::2], found[1::2]
    assert [(e.start, None, e.label) for e in ended] == [(e.start, e.end, e.label) for e in began]
    edges = [edge for event in ended for edge in (event.start, event.end)]
    assert edges == sorted(edges) and edges[-1] <= time
    assert all(event.seconds > 0 and 0 <= event.score <= 1 for event in ended)


@given(st.lists(st.floats(0.5, 4), min_size=1, max_size=30))
def test_every_class_has_a_window_of_about_its_length(lengths):
    misfits = np.abs(np.log(ladder(lengths, 1.2)[:, None] / lengths)).min(0)
    assert misfits.max() <= np.log(1.2) + 1e-9 and len(ladder(lengths, 1.2)) <= 6
