"""Matching events, and the figures that follow."""

from pathlib import Path
from unittest.mock import Mock, patch

import pytest

from viewaug.data.clip import Clip
from viewaug.data.protocol.untrimmed import Stretch
from viewaug.data.split import write_table
from viewaug.evaluation import dashboard
from viewaug.evaluation.timelines import event_metrics, event_table, read_events, true_events
from viewaug.events.metrics import match, score_events
from viewaug.events.prediction import Event


def table_of(true, predicted, view="hall"):
    clips = [Clip(Path("a.mp4"), label, view, start=a, end=b) for a, b, label in true]
    stretch = Stretch(Clip(Path("a.mp4"), "", view, start=0, end=1800), clips, None)
    return event_table([(stretch, [Event(*row) for row in predicted])])


TRUE = [(0, 10, "sit"), (20, 30, "sit"), (40, 50, "sit"), (60, 62, "=$1$")]
PREDICTED = [(0, 5, "sit", 0.9), (5, 10, "sit", 0.8), (21, 30, "sit", 0.7), (40, 44, "sit", 0.6)]


def test_the_figures_of_a_worked_example(tmp_path):
    write_table(table_of(TRUE, [*PREDICTED, (40, 50, "run", 0.95)]), tmp_path / "events.csv")
    scores = score_events(read_events(tmp_path / "events.csv"))
    assert (scores["precision"], scores["recall"]) == (2 / 5, 2 / 4)
    assert scores["f1"] == pytest.approx(4 / 9) and scores["false_alarms_per_hour"] == 6
    assert scores["classes"]["sit"]["ap"] == pytest.approx((1 + 2 / 3) / 3)
    assert scores["mAP"] == pytest.approx((1 + 2 / 3) / 3 / 2)


def test_finding_nothing_scores_zero():
    scores = score_events(table_of(TRUE, []))
    assert [scores[name] for name in ("precision", "f1", "mAP", "false_alarms_per_hour")] == [0] * 4


def test_an_event_of_the_wrong_person_is_no_match():
    left, right = (Event(0, 2, "sit", 1, box=(x, 0, x + 0.3, 1)) for x in (0, 0.6))
    assert match([left], [right]) == [None] and match([left, right], [right]) == [1]


def test_rows_that_overlap_are_one_event_and_rows_that_touch_are_two():
    rows = [Clip(Path("a"), "sit", "", start=a, end=b) for a, b in [(0, 4), (2, 6), (6, 8)]]
    assert [(event.start, event.end) for event in true_events(rows)] == [(0, 6), (6, 8)]


def test_wandb_gets_each_cameras_figures_and_the_timelines():
    table, run = table_of(TRUE, PREDICTED, "a/b"), Mock(disabled=False)
    with patch.object(dashboard, "WandbLogger"):
        board = dashboard.Dashboard(run, pictures=False)
    board.show_events(event_metrics(table, {"seen": [], "unseen": ["a/b"]}), set(), table)
    (logged,) = run.log.call_args.args
    assert logged["test/unseen/events/f1"] == logged["test/camera_a%2Fb/events/f1"] == 0.5
    assert logged["timelines"].image.width > 500 and len(logged["events"].data) == 2
