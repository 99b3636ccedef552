import re

import pandas as pd
import pytest

from tests.commands import refusal
from viewaug.cli.main import main
from viewaug.data.split import read_table, write_table
from viewaug.evaluation.metrics import score_views
from viewaug.runs.config import write_config
from viewaug.runs.folder import RunRecord, claim, write_json

AWKWARD = "=<script>$a_b^{ & 5% | x"


def fake_run(folder, right, **config):
    """Ten clips on an unseen camera, of which `right` are."""
    claim(folder, RunRecord([]))
    write_config(folder, {"method": "x3d", "recipe_name": "paper", "block": 2, **config})
    rows = pd.DataFrame({"video": [f"{AWKWARD}{i}.mp4" for i in range(10)], "label": AWKWARD})
    rows = rows.assign(
        view=AWKWARD, start="", score=0.7, predicted=[AWKWARD] * right + ["b"] * (10 - right)
    )
    write_table(pd.DataFrame({"view": ["1"], "split": ["train"]}), folder / "split.csv")
    write_table(rows, folder / "predictions.csv")
    write_json(folder / "metrics.json", score_views(rows, {"1"}))


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for number, (angle, seed, right) in enumerate([(0, 0, 3), (0, 1, 5), (60, 0, 6), (60, 1, 8)]):
        fake_run(folder / str(number), right, max_angle=angle, seed=seed)
    fake_run(folder / "other", 9, max_angle=60, seed=0, batch_size=2)
    claim(folder / "unfinished", RunRecord([]))
    main(["report", str(folder), "--output", str(folder / "report")])
    return folder / "report"


def test_gain_is_over_the_matching_baseline_with_the_spread_over_seeds(report):
    rows = read_table(report / "summary.csv")[["unseen", "gain", "error removed"]]
    assert rows.to_numpy().tolist() == [
        ["40.0 ± 14.1", "", ""],
        ["70.0 ± 14.1", "+30.0 ± 20.0", "50%"],
        ["90.0", "", ""],
    ]


def test_the_page_is_self_contained_and_names_stay_text(report):
    page = (report / "report.html").read_text()
    assert "<script" not in page and "=&lt;script&gt;" in page
    assert "Against max_angle" in page and "Against block" not in page
    assert {source[:5] for source in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    escaped = r"=\textless{}script\textgreater{}\$a\_b\textasciicircum{}\{ \& 5\% \textbar{} x"
    assert escaped in (report / "cameras.tex").read_text()
    assert r"=\<script\>\$a\_b^{ \& 5% \| x" in (report / "cameras.md").read_text()


def test_a_folder_with_no_run_is_refused(tmp_path, capsys):
    assert "no finished run" in refusal(capsys, "report", tmp_path)
