"""A linear head over histograms of flow: how it is fitted, stored and used."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from viewaug.data.cache.product import Product
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.events.prediction import Window, mean_scores
from viewaug.events.scorer import Scorer
from viewaug.methods.contract import Method, Scoring, WindowInputs
from viewaug.methods.flow.descriptor import describe
from viewaug.methods.flow.fields import MARGIN, RATE, SIDE, CachedFlow, Flow
from viewaug.methods.flow.scorer import FlowScorer
from viewaug.methods.flow.settings import FlowSettings
from viewaug.methods.linear.head import Descriptor, Head
from viewaug.methods.teaching.student import Student
from viewaug.terminal import progress

if TYPE_CHECKING:
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext

MIXES = ({"cells": 0.45, "rows": 0.4, "whole": 0.15}, {"cells": 0.3, "rows": 0.35, "whole": 0.35})
"""Each group's share of the head: for people who stay in place, and for those who do not."""


def flow_of(settings: FlowSettings) -> Flow:
    return Flow(PersonBoxes.of(settings.crop) if settings.model.people else None)


@dataclass
class FlowHistograms(Method):
    Settings = FlowSettings

    flow: Flow
    seconds: float
    head: Head
    classes: list[str]
    choice: dict[str, Any] = field(default_factory=dict)
    """What held-out clips chose for the head."""

    @classmethod
    def products(cls, settings: FlowSettings) -> Sequence[Product]:
        flow = flow_of(settings)
        if flow.boxes:
            flow.boxes.require_detector()
        return (flow,)

    @classmethod
    def fit(cls, settings: FlowSettings, split: "Split", context: "FitContext") -> Self:
        from viewaug.methods.linear.ridge import fit_head, labels_and_folds

        flow, seconds = flow_of(settings), settings.clip.seconds
        cached = context.cache.get(flow, split.train + split.test)[: len(split.train)]
        counts = [len(each.parts(seconds)) for each in cached]
        descriptor = describe(fields for each in cached for *_, fields in each.windows(seconds))
        labels, folds = (np.repeat(each, counts) for each in labels_and_folds(split))
        head, choice = fit_head(descriptor, labels, folds, MIXES)
        return cls(flow, seconds, head, split.classes, asdict(choice))

    @classmethod
    def preview(
        cls, settings: FlowSettings, clips: Sequence[Clip], cache: Cache, pictures: Sequence[Path]
    ) -> None:
        from viewaug.methods.flow.preview import draw_flow

        cached = cache.get(flow_of(settings), clips)
        for clip, each, picture in zip(clips, cached, pictures, strict=True):
            _, end, fields = next(each.windows(settings.clip.seconds))
            draw_flow(fields, end, f"{clip.label}, camera {clip.view}: {clip.video.name}", picture)

    def state(self) -> dict[str, Any]:
        return {
            "person_boxes": self.flow.boxes and asdict(self.flow.boxes),
            "seconds": self.seconds,
            "head": self.head.state(),
            "classes": self.classes,
            "choice": self.choice,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        head = Head.from_state(state["head"])
        return cls(_stored_flow(state), state["seconds"], head, state["classes"], state["choice"])

    def summary(self) -> dict[str, Any]:
        return {"head": self.choice}

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        cached = scoring.cache.get(self.flow, clips)
        return np.array([mean_scores(self._windows(each, self.seconds)) for each in cached])

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        return self._windows(cache.get(self.flow, [clip])[0], seconds or self.seconds)

    def scorers(self) -> dict[str, Scorer]:
        return {"flow": FlowScorer(self._scores, self.seconds, self.flow.boxes)}

    def students(self, settings: Any, clips: Sequence[Clip], cache: Cache) -> dict[str, Student]:
        def descriptor(clip: Clip) -> Descriptor:
            *_, fields = next(cache.get(self.flow, [clip])[0].windows(self.seconds))
            return describe([fields])

        return {"flow": self.head.student(map(descriptor, progress(clips, "Measuring flow")))}

    def export(self, path: Path) -> float:
        """`flow_histograms` (N,F) -> `scores` (N,classes)."""
        from viewaug.methods.onnx import write_onnx

        head, random = self.head, torch.Generator().manual_seed(0)
        rows = head.mean + head.spread * torch.randn(3, len(head.mean), generator=random)
        network = _Network(head)
        with torch.no_grad():
            expected = network(rows).softmax(1).numpy()
        preprocessing = {
            "method": "flow",
            "input": "flow_histograms is float32, (batch, length): the blocks, one after another",
            "blocks": head.blocks,
            "seconds": self.seconds,
            "flow": {"max_fps": RATE, "margin": MARGIN, "side": SIDE},
            "person_boxes": self.state()["person_boxes"],
        }
        inputs = {"flow_histograms": rows}
        return write_onnx(network, inputs, expected, self.classes, preprocessing, path)

    @classmethod
    def onnx_inputs(
        cls, preprocessing: dict[str, Any], clip: Clip, cache: Cache
    ) -> Iterator[WindowInputs]:
        cached = cache.get(_stored_flow(preprocessing), [clip])[0]
        for start, end, fields in cached.windows(preprocessing["seconds"]):
            descriptor = describe([fields])
            row = np.hstack([descriptor[name].numpy() for name in preprocessing["blocks"]])
            yield WindowInputs(start, end, {"flow_histograms": row})

    def _windows(self, cached: CachedFlow, seconds: float) -> Iterator[Window]:
        for start, end, fields in cached.windows(seconds):
            yield Window(start, end, self._scores([fields])[0])

    @torch.no_grad()
    def _scores(self, windows: Iterable[np.ndarray]) -> np.ndarray:
        return self.head(describe(windows)).softmax(1).numpy()


class _Network(nn.Module):
    """The head, with its blocks as one input."""

    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head

    def forward(self, rows: Tensor) -> Tensor:
        blocks = self.head.blocks
        return self.head(dict(zip(blocks, rows.split(list(blocks.values()), 1), strict=True)))


def _stored_flow(facts: dict[str, Any]) -> Flow:
    boxes = facts["person_boxes"]
    return Flow(boxes and PersonBoxes(**boxes))
