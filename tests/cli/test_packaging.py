import json
import os
import re
import shutil
import textwrap
import tomllib
import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from tests.commands import ROOT, metrics, shell, small
from viewaug.data.split import read_table

KERNELS = "viewaug/kernels/cpu/__pycache__"
COMMANDS = """
import json, runpy, sys
for sys.argv[1:] in json.loads(sys.argv[1]):
    print("next command")
    runpy.run_module("viewaug", run_name="__main__")
"""


def lend_kernels(site):
    """Compiling them all takes a minute, so the installed copy is left only the one for motion."""
    (site / KERNELS).mkdir()
    for path in (ROOT / KERNELS).glob("*.o"):
        if not path.name.startswith("motion."):
            shutil.copy(path, site / KERNELS)


def test_the_wheel_works_outside_the_checkout_with_a_users_own_dataset(run, tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    lend_kernels(tmp_path / "site")
    files = {
        "my_data.py": """
            from viewaug.data.readers.synthetic import read_synthetic

            def read(root):
                return [c for c in read_synthetic(root, 4, 1, 1, 32) if c.label < "k"]
        """,
        "my_conf/data/mine.yaml": """
            _target_: my_data.read
            name: mine
            root: ${cache_dir}/synthetic
            train_views: [2]
        """,
        "my_conf/experiment/mine.yaml": """
            # @package _global_
            defaults:
              - override /data: mine
        """,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text).lstrip())
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    assert str(tmp_path) in shell("-c", "import viewaug; print(viewaug.__file__)", **outside).stdout
    overrides = [o for o in small("+experiment=mine") if not o.startswith("data.")]
    row = read_table(run / "predictions.csv").query("label < 'k'").iloc[0]
    commands = [
        ["train", "--config-dir", "my_conf", *overrides, "hydra.run.dir=run"],
        ["export", "run", "model.onnx"],
        ["report", "run"],
        ["predict", "run", row.video, "--json"],
    ]
    done = shell("-c", COMMANDS, json.dumps(commands), **outside)
    assert "plain PyTorch" not in done.stderr
    scores = metrics(tmp_path / "run")
    assert scores["seen"] == scores["views"]["2"] | {"cameras": ["2"]}
    tested = read_table(tmp_path / "run/predictions.csv").set_index("video")
    (prediction,) = json.loads(done.stdout.rpartition("next command")[2])
    assert prediction["label"] == tested["predicted"][row.video]
    assert (tmp_path / "model.onnx").exists() and (tmp_path / "report/report.html").exists()


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import viewaug.cli.main", {"torch", "hydra", "numpy"}),
        ("import viewaug; viewaug.VirtualView", {"hydra", "pytorch_lightning", "pandas"}),
    ],
)
def test_each_entry_point_imports_only_what_it_needs(code, absent):
    assert not absent & set(shell("-c", f"{code}; import sys; print(*sys.modules)").stdout.split())


def test_every_lower_bound_is_among_the_oldest_releases_that_are_tested():
    needed = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    bounds = dict(re.findall(r"(\S+)>=([\d.]+)", " ".join(needed)))
    pins = dict(re.findall(r"(\S+)==(\S+)", (ROOT / "tests/lowest.txt").read_text()))
    assert pins.keys() == bounds.keys()
    assert all(f"{pins[name]}.".startswith(f"{bound}.") for name, bound in bounds.items())
