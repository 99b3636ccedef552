"""A costly stream works only where it may matter."""

from functools import partial

import numpy as np
import pytest

from viewaug.events.cascade import Cascade, cascaded, without_slow_streams
from viewaug.events.finder import Recogniser
from viewaug.events.scorer import Scorer
from viewaug.methods.fusion.weights import fuse

SPANS = [(0, 2), (1, 3), (2, 4)]


class Stream(Scorer):
    """It gives the first class a probability for each of `SPANS`."""

    seconds, frames = 2, 8

    def __init__(self, costly, *first):
        self.costly, self.first, self.asked = costly, first, []

    def score(self, footage, spans):
        self.asked += spans
        return np.array([[self.first[int(a)], 1 - self.first[int(a)]] for a, _ in spans])


def model_of(cheap, costly, weight):
    combine = partial(fuse, weights={"cheap": weight, "costly": 1})
    scorers = partial(cascaded, {"cheap": cheap, "costly": costly}, combine)
    return Recogniser(["a", "b"], scorers, combine, None, None)


@pytest.mark.parametrize(("weight", "asked"), [(1, SPANS[1:2]), (0.1, SPANS)])
def test_it_is_asked_unless_cheap_streams_that_have_earned_their_weight_are_sure(weight, asked):
    costly = Stream(True, 0.3, 0.3, 0.3)
    scorers = model_of(Stream(False, 0.99, 0.6, 0.01), costly, weight).scorers()
    first = scorers["costly"].score(None, SPANS)[:, 0]
    assert costly.asked == asked
    assert first == pytest.approx([0.99, 0.3, 0.01] if weight == 1 else [0.3] * 3, abs=0.01)


def test_without_a_cheap_stream_nothing_is_spared():
    scorers = {"only": Stream(True)}
    assert cascaded(scorers, None) == scorers


@pytest.mark.parametrize(("seconds", "asked"), [(0.2, SPANS), (3, [])])
def test_a_live_camera_goes_without_a_stream_that_would_stall_it(
    seconds, asked, monkeypatch, capsys
):
    monkeypatch.setattr(Cascade, "timed", lambda _: seconds)
    costly = Stream(True, 0.3, 0.3, 0.3)
    model = without_slow_streams(model_of(Stream(False, 0.6, 0.6, 0.6), costly, 1))
    model.scorers()["costly"].score(None, SPANS)
    assert costly.asked == asked and ("too slow" in capsys.readouterr().err) == (not asked)
