import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_score, recall_score

from viewaug.evaluation.metrics import score, score_views


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abcde")), min_size=1))
def test_scores_agree_with_scikit_learn_over_the_classes_present(pairs):
    truth, guess = zip(*pairs, strict=True)
    scores = score(pd.DataFrame({"label": truth, "predicted": guess}))
    options = {"labels": np.unique(truth), "average": "macro", "zero_division": 0}
    assert scores["mean_class_recall"] == pytest.approx(recall_score(truth, guess, **options))
    assert scores["mean_class_precision"] == pytest.approx(precision_score(truth, guess, **options))


def test_absent_classes_cost_nothing_and_groups_pool_their_clips():
    rows = pd.DataFrame({"label": [*"abca"], "predicted": [*"abcb"], "view": [*"2223"]})
    metrics = score_views(rows, seen_views={"1"})
    assert (
        metrics["views"]["2"]["mean_class_recall"]
        == 1
        == metrics["views"]["2"]["mean_class_precision"]
    )
    assert metrics["seen"] is None and metrics["unseen"]["accuracy"] == 0.75
