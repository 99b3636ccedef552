from unittest.mock import Mock, patch

import pandas as pd

from tests.evaluation.test_metrics import predictions
from viewaug.data.protocol.people import NEW
from viewaug.evaluation import dashboard
from viewaug.evaluation.metrics import score_views
from viewaug.evaluation.timelines import event_metrics


def test_wandb_gets_each_score_with_its_kind_count_interval_and_classes():
    rows, run = predictions("abca", "abcb", "2223", NEW), Mock(disabled=False)
    with patch.object(dashboard, "WandbLogger"):
        board = dashboard.Dashboard(run, pictures=False)
    board.show_results(score_views(rows, {"1"}), {"1"}, rows)
    (logged,) = run.log.call_args.args
    unseen = {key.removeprefix("test/unseen/"): value for key, value in logged.items()}
    assert (unseen["kind"], unseen["clips"], unseen["interval_count"]) == (NEW, 4, 4)
    assert unseen["accuracy_low"] < unseen["accuracy"] == 0.75 < unseen["accuracy_high"]
    assert (unseen["recall/a"], unseen["precision/b"], unseen["recall/c"]) == (0.5, 0.5, 1)
    assert {"camera", "people", "class", "recall"} <= set(logged["classes"].columns)


def test_wandb_gets_the_scores_of_events_and_their_timelines():
    rows = [("scanned", "", 0, 1800, None, False), ("true", "sit", 0, 9, None, True)]
    rows += [("predicted", "sit", 0, 9, 0.9, True), ("predicted", "sit", 20, 29, 0.8, False)]
    table = pd.DataFrame(rows, columns=["row", "label", "start", "end", "score", "matched"])
    table, run = table.assign(video="a.mp4", view="2", stretch=1), Mock(disabled=False)
    with patch.object(dashboard, "WandbLogger"):
        board = dashboard.Dashboard(run, pictures=False)
    board.show_events(event_metrics(table, {"seen": [], "unseen": ["2"]}), {"1"}, table)
    (logged,) = run.log.call_args.args
    assert logged["test/unseen/events/false_alarms_per_hour"] == 2
    assert logged["test/camera_2/events/precision"] == 0.5 and "timelines" in logged
