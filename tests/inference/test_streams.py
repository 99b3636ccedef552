"""`predict` on a run of the RGB-D method that has depth alone."""

import json

import numpy as np
import pytest

from tests.commands import refusal
from tests.rgbd.test_experiments import DEMO, TINY
from viewaug.cli.main import main
from viewaug.data.split import read_table
from viewaug.video.depth import iter_depth


def test_a_depth_run_takes_depth_files_and_refuses_colour(tmp_path, capsys):
    run = tmp_path / "run"
    main(["train", *TINY, *DEMO, "streams=[depth]", f"hydra.run.dir={run}"])
    row = read_table(run / "predictions.csv").iloc[0]
    depth = row.video.replace(".mp4", "_depth.mkv")
    np.save(tmp_path / "depth.npy", np.stack(list(iter_depth(depth))))
    assert "is in colour" in refusal(capsys, "predict", run, row.video)

    for sources in ([depth], [row.video, "--depth", depth], [f"{tmp_path}/*.npy"]):
        main(["predict", str(run), *sources, "--json"])
        (result,) = json.loads(capsys.readouterr().out)
        assert result["score"] == pytest.approx(float(row.score), abs=2e-3)
