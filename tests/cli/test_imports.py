"""Each command imports only what it needs. Any one of these libraries costs a noticeable wait."""

import json

from tests.commands import shell
from tests.data import fakes
from viewaug.data.split import read_table

OTHERS = {
    *("kornia", "matplotlib", "pytorch_lightning", "pytorchvideo", "sklearn", "timm"),
    *("torch._dynamo", "torchvision", "transformers", "wandb"),
}
"""What training or another method needs."""
SCRIPT = """
import json, sys
from viewaug.cli.main import main
for arguments in json.loads(sys.argv[1]):
    main(arguments)
    print("imported:", *sys.modules)
"""


def imported(*commands):
    """The modules that are loaded after each of these commands, run in one new process."""
    lines = shell("-c", SCRIPT, json.dumps(commands, default=str)).stdout.splitlines()
    return [set(line.split()) for line in lines if line.startswith("imported:")]


def test_check_loads_no_torch_and_no_pandas(tmp_path):
    fakes.folders(tmp_path / "data")
    places = f"data.root={tmp_path / 'data'}", f"hydra.run.dir={tmp_path / 'out'}"
    (modules,) = imported(["check", "data=folders", *places])
    assert not modules & {"torch", "pandas", "numba", *OTHERS}


def test_predict_and_evaluate_load_nothing_of_training(run, tmp_path):
    predict, evaluate = imported(
        ["predict", run, read_table(run / "split.csv").video[0], "--device", "cpu"],
        ["evaluate", run, "trainer.accelerator=cpu", f"hydra.run.dir={tmp_path}"],
    )
    assert not predict & {"hydra", "numba", "pandas", "scipy"} and "torch" in predict
    assert not evaluate & OTHERS
