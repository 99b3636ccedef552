"""The tower and its head as one network, and the metadata from which its inputs are rebuilt."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.methods.contract import WindowInputs
from viewaug.methods.hf.descriptor import describe
from viewaug.methods.hf.shots import ShotFormat
from viewaug.methods.linear.head import Head
from viewaug.methods.onnx import write_onnx
from viewaug.models.towers.tower import Tower


class _Network(nn.Module):
    def __init__(self, tower: Tower, head: Head) -> None:
        super().__init__()
        self.tower, self.head = tower, head

    def forward(self, close: Tensor, wide: Tensor, found: Tensor) -> Tensor:
        tower = self.tower
        return self.head(describe(tower, tower.tokens(close), tower.tokens(wide), found=found))


def export(
    tower: Tower,
    head: Head,
    classes: list[str],
    seconds: float,
    boxes: PersonBoxes | None,
    path: Path,
) -> float:
    shots, network = ShotFormat(tower.frames, tower.side, seconds), _Network(tower, head).eval()
    random = torch.Generator().manual_seed(0)
    shades = torch.tensor([1, 2, 8]).byte().view(3, 1, 1, 1, 1)  # Unlike clips.
    inputs = {
        name: torch.randint(256, (3, n, tower.side, tower.side, 3), generator=random).byte()
        // shades
        for name, n in {"close_up": shots.frames, "wide_shot": shots.wide_frames}.items()
    }
    inputs["person_found"] = torch.tensor([True, False, True])
    with torch.no_grad():
        expected = network(*inputs.values()).softmax(1).numpy()
    preprocessing = asdict(shots) | {
        "method": "hf",
        "input": "close_up and wide_shot are uint8 RGB, (batch, frames or half, side, side, 3); "
        "person_found is bool, (batch,)",
        "person_boxes": boxes and asdict(boxes),
    }
    return write_onnx(network, inputs, expected, classes, preprocessing, path)


def window_inputs(facts: dict[str, Any], clip: Clip, cache: Cache) -> Iterator[WindowInputs]:
    shots = ShotFormat(**{field.name: facts[field.name] for field in fields(ShotFormat)})
    boxes = facts["person_boxes"]
    sightings = cache.get(PersonBoxes(**boxes), [clip])[0].read() if boxes else None
    for start, end, close, wide in shots.takes(clip, sightings):
        inputs = {
            "close_up": close.video,
            "wide_shot": wide.video if wide else close.video[: shots.wide_frames],
            "person_found": np.array(wide is not None),
        }
        yield WindowInputs(start, end, {name: each[None] for name, each in inputs.items()})
