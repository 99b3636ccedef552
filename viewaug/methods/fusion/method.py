"""Several trained methods as one, with a weight for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from viewaug.data.cache.product import Product
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.events.prediction import Window
from viewaug.events.scorer import Scorer
from viewaug.methods.contract import Method, Scoring, WindowInputs
from viewaug.methods.fusion.settings import MOTION, FusionSettings
from viewaug.methods.fusion.timeline import aligned
from viewaug.methods.fusion.weights import fuse
from viewaug.methods.registry import find_method
from viewaug.methods.teaching.student import Student
from viewaug.video.decode import probe
from viewaug.video.info import time_grid

if TYPE_CHECKING:
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext

ONE_WINDOW = 1.25
"""A clip of up to this many windows' length is a single window, at any frame rate."""


@dataclass
class Fusion(Method):
    Settings = FusionSettings
    distributed = True
    holds_out = True
    files = find_method(MOTION).files

    classes: list[str]
    streams: dict[str, Method]
    """After `fit` it has the dropped ones too, for the test to score."""
    weights: dict[str, float]
    """Of the streams that are kept."""
    offsets: list[float]
    """Added to the classes' fused log-probabilities."""
    seconds: float
    """A window's length."""
    held_out: dict[str, Any] = field(default_factory=dict)
    """Each stream's scores on the clips that gave the weights."""

    @classmethod
    def products(cls, settings: FusionSettings) -> Sequence[Product]:
        products: list[Product] = []
        for name, own in (streams := settings.streams).items():
            try:
                products += find_method(name).products(own)
            except UserError as error:
                others = ",".join(other for other in streams if other != name) or MOTION
                keys = "" if name == MOTION else f", whose model.* keys are fusion.{name}.*"
                raise UserError(
                    f"{error}\nThat is for the fusion's {name} stream{keys}. "
                    f"To train without it, set 'fusion.streams=[{others}]'."
                ) from error
        return products

    @classmethod
    def prepare(cls, settings: FusionSettings, split: "Split", cache: Cache) -> None:
        for name, own in settings.streams.items():
            find_method(name).prepare(own, split, cache)

    @classmethod
    def fit(cls, settings: FusionSettings, split: "Split", context: "FitContext") -> Self:
        from viewaug.methods.fusion.fit import fit_streams

        streams, weighing, held_out = fit_streams(settings, split, context)
        return cls(split.classes, streams, *weighing, settings.clip.seconds, held_out)

    @classmethod
    def preview(
        cls, settings: FusionSettings, clips: Sequence[Clip], cache: Cache, pictures: Sequence[Path]
    ) -> None:
        from viewaug.methods.fusion.preview import preview_streams

        preview_streams(settings.streams, clips, cache, pictures)

    def summary(self) -> dict[str, Any]:
        facts = {
            name: {"weight": self.weights.get(name, 0.0), "held_out": self.held_out.get(name)}
            for name in self.streams
        }
        return {"streams": facts}

    def state(self) -> dict[str, Any]:
        """The X3D's `weights` are where `model.weights=RUN` looks, even if it was dropped."""
        states = {n: s.state() for n, s in self.streams.items() if n in (*self.weights, MOTION)}
        return {
            "classes": self.classes,
            "seconds": self.seconds,
            "streams": states,
            "stream_weights": self.weights,
            "offsets": self.offsets,
            "weights": states.get(MOTION, {}).get("weights"),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        streams = {
            name: find_method(name).from_state(own) for name, own in state["streams"].items()
        }
        classes = state["classes"]
        offsets = state.get("offsets", [0.0] * len(classes))  # Release 0.3.0 stored none.
        return cls(classes, streams, dict(state["stream_weights"]), offsets, state["seconds"])

    @property
    def kept(self) -> dict[str, Method]:
        return {name: self.streams[name] for name in self.weights}

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        streams = [own.score_windows(clip, cache, seconds) for own in self.kept.values()]
        for windows in aligned(streams):
            scores = {name: own.scores for name, own in zip(self.weights, windows, strict=True)}
            yield windows[0]._replace(scores=fuse(scores, self.weights, self.offsets))

    def scorers(self) -> dict[str, Scorer]:
        return {name: own.scorers()[name] for name, own in self.kept.items()}

    def combine(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        return fuse(scores, self.weights, self.offsets)

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        """Windows are fused and then averaged, as in `predict`. Short clips go in batches."""
        scores = np.empty((len(clips), len(self.classes)))
        short = np.array([_duration(clip) <= ONE_WINDOW * self.seconds for clip in clips])
        if batch := [clips[index] for index in np.flatnonzero(short).tolist()]:
            each = {name: own.score_clips(batch, scoring) for name, own in self.kept.items()}
            scores[short] = fuse(each, self.weights, self.offsets)
        if long := [clips[index] for index in np.flatnonzero(~short).tolist()]:
            scores[~short] = super().score_clips(long, scoring)
        return scores

    def score_streams(self, clips: Sequence[Clip], scoring: Scoring) -> dict[str, np.ndarray]:
        return {name: own.score_clips(clips, scoring) for name, own in self.streams.items()}

    def export(self, path: Path) -> float:
        from viewaug.methods.fusion.export import export_streams

        return export_streams(self.kept, self.weights, self.offsets, path)

    @classmethod
    def onnx_inputs(
        cls, preprocessing: dict[str, Any], clip: Clip, cache: Cache
    ) -> Iterator[WindowInputs]:
        streams = preprocessing["streams"].items()
        for windows in aligned(
            [find_method(n).onnx_inputs(own, clip, cache) for n, own in streams]
        ):
            yield windows[0]._replace(inputs={k: v for w in windows for k, v in w.inputs.items()})

    def students(
        self, settings: FusionSettings, clips: Sequence[Clip], cache: Cache
    ) -> dict[str, Student]:
        return {
            name: own.students(settings.streams[name], clips, cache)[name]
            for name, own in self.kept.items()
        }


def _duration(clip: Clip) -> float:
    grid = time_grid(clip.video, probe(clip.video, clip.fps), clip.start, clip.end, None)
    return grid.count / grid.fps
