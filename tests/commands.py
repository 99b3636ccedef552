"""Running the commands as a user does, on a miniature of the built-in data."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

from viewaug.cli.main import main
from viewaug.config.request import Request
from viewaug.jobs.settings import resolve
from viewaug.models.registry import register_backbone

ROOT = Path(__file__).parents[1]
SMALL = [
    *("data.subjects=4", "data.takes=1", "data.other_takes=1", "data.size=32"),
    *("clip.frames=4", "clip.height=32", "clip.width=32", "batch_size=8"),
    *("trainer.max_epochs=1", "trainer.accelerator=cpu", "logger.mode=disabled"),
]
ONE_CAMERA = ("data.subjects=2", "data.other_takes=0")
"""An eighth of that, for tests that render it anew or train many times."""
KEYWORDS = {
    "data": {"subjects": 4, "takes": 1, "other_takes": 1, "size": 32},
    "clip": {"frames": 4, "height": 32, "width": 32},
    "batch_size": 8,
    "trainer": {"max_epochs": 1, "accelerator": "cpu"},
    "logger": None,
}
"""`SMALL`, for `viewaug.train`."""
TOY = "model=toy"
"""A network that loads and trains at once, for tests of all that surrounds one."""


def toy_network(classes):
    stages = [
        nn.Sequential(nn.Conv3d(c, 8, 3, (1, 2, 2), 1), nn.BatchNorm3d(8), nn.ReLU())
        for c in (3, 8, 8)
    ]
    head = nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Dropout(0.2), nn.Linear(8, classes)
    return nn.ModuleDict({"blocks": nn.ModuleList([*stages, nn.Sequential(*head)])})


register_backbone("toy", toy_network)


def small(*overrides):
    """`SMALL`, less what `overrides` replace."""
    keys = {override.partition("=")[0] for override in overrides}
    kept = [o for o in SMALL if not keys & {o.partition("=")[0], o.partition(".")[0]}]
    own_footage = {"data=manifest", "data=folders"}.intersection(overrides)
    if own_footage and not keys & {"model", "+experiment"}:  # Its default would download.
        kept.append("model=x3d_tiny")
    return [*kept, *overrides]


def train(folder, *overrides):
    main(["train", *small(*overrides), f"hydra.run.dir={folder}"])
    return folder


def shell(*arguments, **options):
    """`python ...` in a process of its own, which must succeed."""
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **{"cwd": ROOT} | options)
    assert done.returncode == 0, done.stderr
    return done


def refusal(capsys, *arguments):
    """The message with which a command stops."""
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    message = f"{capsys.readouterr().err}{stop.value.code}"
    assert stop.value.code and "Traceback" not in message, message
    return message


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def weights(run):
    return torch.load(run / "model.pt", weights_only=True)["payload"]["weights"]


def assert_same_weights(first, second):
    torch.testing.assert_close(weights(first), weights(second), atol=0, rtol=0)


def settings_of(*overrides):
    return resolve(Request.compose(overrides).values)


def manuals_onnx_scores():
    """Run the manual's example on model.onnx and clip.mp4 in the working folder."""
    page, names = (ROOT / "docs/export.md").read_text(), {}
    exec(page.partition("```python")[2].partition("```")[0], names)
    return names["scores"]
