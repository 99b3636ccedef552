"""The clips that are taken from footage: its events, and a bounded number of them."""

import numpy as np
import pytest

from viewaug.data.clip import Clip
from viewaug.events.background import BACKGROUND
from viewaug.events.finder import Recogniser
from viewaug.events.presence import Signs
from viewaug.events.profile import Duration, Profile
from viewaug.events.scorer import Scorer
from viewaug.jobs import examples
from viewaug.jobs.examples import find_examples
from viewaug.video.encode import write_video

FPS, RED, GREEN, BLUE = 4, 0, 1, 2


class Colours(Scorer):
    """Red and green blocks are activities, and a blue one is the background."""

    seconds, frames, costly = 2.0, 4, False

    def score(self, footage, spans):
        windows = (np.stack(footage.excerpt(span).frames) for span in spans)
        counts = np.array([(window > 220).sum((0, 1, 2)) for window in windows]) + 1
        return counts / counts.sum(1, keepdims=True)


MODEL = Recogniser(
    ["red", "green", BACKGROUND],
    lambda: {"": Colours()},
    lambda scores: scores[""],
    Profile(dict.fromkeys(["red", "green"], Duration(2, 2)), Signs(stillness=0.5)),
    lambda: False,
)


def film(path, colours):
    """A second for each colour, in which such a block crosses a noisy room. None is nobody."""
    rng, frames = np.random.default_rng(0), []
    for number in range(FPS * len(colours)):
        frame = np.linspace(30, 160, 64)[:, None] + rng.normal(0, 3, (48, 64, 3))
        if (colour := colours[number // FPS]) is not None:
            left = 8 + 12 * (number % 4)
            frame[16:32, left : left + 12] = 255 * np.eye(3)[colour]
        frames.append(frame.clip(0, 255).astype(np.uint8))
    write_video(path, frames, FPS)
    return Clip(path, "", "")


def colours_of(clips, script):
    return [script[int((clip.start + clip.end) / 2)] for clip in clips]


def test_each_event_gives_clips_with_some_background_and_the_empty_room_is_skipped(tmp_path):
    script = [*[BLUE] * 2, RED, RED, *[BLUE] * 2, GREEN, GREEN, *[BLUE] * 2] * 3 + [None] * 30
    found = find_examples(MODEL, [film(tmp_path / "a.mp4", script)], seed=0)
    shown = colours_of(found.clips, script)
    assert (found.events, found.seconds) == (6, 60) and BLUE in shown and None not in shown
    acted = [clip for clip, colour in zip(found.clips, shown, strict=True) if colour != BLUE]
    for second in np.flatnonzero([colour in (RED, GREEN) for colour in script]):
        (clip,) = (clip for clip in acted if clip.start <= second + 0.4 < clip.end)
        assert colours_of([clip], script) == [script[second]]


def test_a_long_event_does_not_crowd_out_the_rest_and_the_search_ends(tmp_path, monkeypatch):
    script = [RED] * 28 + [GREEN] * 2
    video = film(tmp_path / "a.mp4", script * 3)
    monkeypatch.setattr(examples, "_ENOUGH", 1)
    shown = colours_of(find_examples(MODEL, [video], seed=0).clips, script * 3)
    assert shown == [RED, RED, RED, GREEN] * 3
    monkeypatch.setattr(examples, "MOST_CLIPS", 2)
    found = find_examples(MODEL, [video], seed=0)
    assert (len(found.clips), found.seconds) == (2, pytest.approx(30))
    monkeypatch.setattr(examples, "MOST_WINDOWS", 20)
    assert find_examples(MODEL, [film(tmp_path / "b.mp4", [None] * 90)], seed=0).seconds == 60


def test_a_trimmed_clip_stays_whole_unless_it_is_empty(tmp_path):
    busy, empty = film(tmp_path / "a.mp4", [RED, GREEN]), film(tmp_path / "b.mp4", [None] * 2)
    assert find_examples(MODEL, [busy, empty] * 15, seed=0).clips == [busy] * 15
