import csv

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from viewaug.data.split import read_table, write_table


def cells_on_disk(path, labels):
    write_table(pd.DataFrame({"label": labels, "score": -1.5}), path)
    with path.open(newline="", encoding="utf-8") as file:
        return [(row["label"], row["score"]) for row in csv.DictReader(file)]


def test_formulas_are_written_as_text(tmp_path):
    labels = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1"]
    assert cells_on_disk(tmp_path / "t.csv", labels) == [(f"'{label}", "-1.5") for label in labels]


def test_ordinary_labels_are_written_unchanged(tmp_path):
    labels = ["NA", "007", "-45", "'tis", "a=b", "café, noir"]
    assert [label for label, _ in cells_on_disk(tmp_path / "t.csv", labels)] == labels


@settings(max_examples=50)
@given(labels=st.lists(st.text("'=+-@ \t\r\n\",.0aNAé", max_size=5), min_size=1, max_size=30))
def test_any_text_reads_back(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    write_table(pd.DataFrame({"=label": labels, "score": 1}), path)
    assert read_table(path)["=label"].tolist() == labels
