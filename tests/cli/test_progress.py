"""A long stage says what it will take, on a terminal and in a log."""

import sys

import pytest

from viewaug import terminal
from viewaug.terminal import progress, say


@pytest.fixture
def work(monkeypatch, capsys):
    """Run a stage whose steps take these seconds. Gives each line with the time it was said."""
    now = [0.0]
    monkeypatch.setattr(terminal, "monotonic", lambda: now[0])

    def run(seconds, during=lambda: None):
        said = []
        for step in progress(seconds, "Scoring", size="7 clips"):
            said.append((now[0], capsys.readouterr().err))
            now[0] += step
            during()
        return [(time, text) for time, text in [*said, (now[0], capsys.readouterr().err)] if text]

    return run


def estimates(said):
    return [(time, text) for time, text in said if "will take" in text]


@pytest.mark.parametrize("on_terminal", [False, True])
def test_the_estimate_comes_at_once_and_leaves_out_the_loading(work, monkeypatch, on_terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    ((time, text),) = estimates(work([10] + [0.5] * 1180))
    assert time == 13 and "Scoring will take about 10 minutes, for 7 clips.\n" in text


def test_a_few_slow_steps_are_announced_after_the_first(work):
    assert estimates(work([3600] * 3)) == [
        (3600, "Scoring will take about 3.0 hours, for 7 clips.\n")
    ]


def test_a_short_stage_says_nothing(work):
    assert not work([0.1] * 200)


def test_an_estimate_that_proves_far_too_low_is_corrected(work):
    first, second = estimates(work([0.5] * 10 + [2] * 190))
    assert "2 minutes" in first[1] and "3 minutes" in second[1]


def test_a_log_gets_few_and_whole_lines(work):
    log = "".join(text for _, text in work([1] * 100, lambda: say("A notice.")))
    others = [line for line in log.split("\n") if line not in ("A notice.", "")]
    assert len(others) == 4 and others[1] == "Scoring: 34%, about 66 seconds left"
