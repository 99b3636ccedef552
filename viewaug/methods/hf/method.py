"""A pretrained video model with a head for the run's classes: how it is fitted, stored and used."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor

from viewaug.data.cache.product import Product
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.events.prediction import Window, mean_scores
from viewaug.events.scorer import Scorer
from viewaug.methods.contract import Method, Scoring, WindowInputs
from viewaug.methods.hf.features import CachedWindows, Features, describe_take, gathered
from viewaug.methods.hf.scorer import VideoScorer
from viewaug.methods.hf.settings import HfSettings
from viewaug.methods.hf.shots import ShotFormat, Take
from viewaug.methods.linear.head import Descriptor, Head
from viewaug.methods.teaching.student import Student
from viewaug.models.towers.loading import Engine, fingerprint, load_tower, require_model
from viewaug.models.towers.tower import Tower
from viewaug.terminal import progress

if TYPE_CHECKING:
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext


def features_of(settings: HfSettings) -> Features:
    model = settings.model
    boxes = PersonBoxes.of(settings.crop) if model.people else None
    return Features(model.name, model.precision, settings.clip.seconds, boxes)


@dataclass
class VideoModel(Method):
    """A run stores the head and any trained layers. The rest is loaded by its name."""

    Settings = HfSettings

    features: Features
    fingerprint: str
    """Of the pretrained weights, without which the head means nothing."""
    head: Head
    classes: list[str]
    trained: dict[str, Tensor] = field(default_factory=dict)
    choice: dict[str, Any] = field(default_factory=dict)
    """What held-out clips chose for the head."""

    @classmethod
    def products(cls, settings: HfSettings) -> Sequence[Product]:
        features = features_of(settings)
        require_model(features.name, settings.model.train_layers)
        if features.boxes:
            features.boxes.require_detector()
        return (features,)

    @classmethod
    def prepare(cls, settings: HfSettings, split: "Split", cache: Cache) -> None:
        from viewaug.methods.hf.fit import prepare

        cls.products(settings)
        prepare(features_of(settings), settings, split, cache)

    @classmethod
    def fit(cls, settings: HfSettings, split: "Split", context: "FitContext") -> Self:
        from viewaug.methods.hf.fit import fit

        features = features_of(settings)
        weights = _cached_fingerprint(features, context.cache)
        head, trained, choice = fit(features, settings, split, context)
        return cls(features, weights, head, split.classes, trained, asdict(choice))

    @classmethod
    def preview(
        cls, settings: HfSettings, clips: Sequence[Clip], cache: Cache, pictures: Sequence[Path]
    ) -> None:
        from viewaug.methods.hf.preview import draw_take

        features, tower = features_of(settings), load_tower(settings.model.name)
        for clip, picture in zip(progress(clips, "Drawing"), pictures, strict=True):
            take = next(_takes(features, tower, clip, cache))
            draw_take(take, f"{clip.label}, camera {clip.view}: {clip.video.name}", picture)

    def state(self) -> dict[str, Any]:
        return {
            "features": asdict(self.features),
            "fingerprint": self.fingerprint,
            "head": self.head.state(),
            "classes": self.classes,
            "trained": self.trained,
            "choice": self.choice,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        boxes = state["features"]["boxes"]
        features = Features(**state["features"] | {"boxes": boxes and PersonBoxes(**boxes)})
        head, rest = Head.from_state(state["head"]), (state["trained"], state["choice"])
        return cls(features, state["fingerprint"], head, state["classes"], *rest)

    def summary(self) -> dict[str, Any]:
        return {"head": self.choice}

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        if self.trained or scoring.cache.folder is None:
            return super().score_clips(clips, scoring)
        cached = self._cached(self.features, clips, scoring.cache)
        return np.array([mean_scores(self._windows(each)) for each in cached])

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        features = replace(self.features, seconds=seconds or self.features.seconds)
        if cache.folder and not self.trained:
            yield from self._windows(*self._cached(features, [clip], cache))
            return
        for take in progress(_takes(features, self._engine.tower, clip, cache), clip.video.name):
            yield Window(take.start, take.end, self._score_take(take))

    def scorers(self) -> dict[str, Scorer]:
        features = self.features
        scorer = VideoScorer(
            self._score_take, lambda: self._engine.tower, features.seconds, features.boxes
        )
        return {"hf": scorer}

    def students(self, settings: Any, clips: Sequence[Clip], cache: Cache) -> dict[str, Student]:
        def descriptor(clip: Clip) -> Descriptor:
            take = next(_takes(self.features, self._engine.tower, clip, cache))
            return describe_take(self._engine, take)

        return {"hf": self.head.student(map(descriptor, progress(clips, "Describing")))}

    def export(self, path: Path) -> float:
        from viewaug.methods.hf.export import export

        features = self.features
        return export(
            self._tower(), self.head, self.classes, features.seconds, features.boxes, path
        )

    @classmethod
    def onnx_inputs(
        cls, preprocessing: dict[str, Any], clip: Clip, cache: Cache
    ) -> Iterator[WindowInputs]:
        from viewaug.methods.hf.export import window_inputs

        return window_inputs(preprocessing, clip, cache)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._tower(), self.features.precision)

    def _tower(self) -> Tower:
        tower = load_tower(self.features.name)
        self._require_same(fingerprint(tower))
        tower.load_state_dict(self.trained, strict=False)
        return tower

    def _cached(
        self, features: Features, clips: Sequence[Clip], cache: Cache
    ) -> list[CachedWindows]:
        self._require_same(_cached_fingerprint(features, cache))
        return cache.get(features, clips)

    def _require_same(self, found: str) -> None:
        if found != self.fingerprint:
            raise UserError(
                f"{self.features.name} has other weights than when this run was trained. Put the "
                "earlier ones back, or train again."
            )

    def _windows(self, cached: CachedWindows) -> list[Window]:
        rows = zip(cached.times, self._scores(gathered([cached])[0]), strict=True)
        return [Window(start, end, row) for (start, end), row in rows]

    def _score_take(self, take: Take) -> np.ndarray:
        return self._scores(describe_take(self._engine, take))[0]

    @torch.no_grad()
    def _scores(self, descriptor: Descriptor) -> np.ndarray:
        return self.head(descriptor).softmax(1).numpy()


def _cached_fingerprint(features: Features, cache: Cache) -> str:
    def make() -> bytes:
        return fingerprint(load_tower(features.name)).encode()

    return cache.once("video_models", features.stamp, make).decode()


def _takes(features: Features, tower: Tower, clip: Clip, cache: Cache) -> Iterator[Take]:
    sightings = cache.get(features.boxes, [clip])[0].read() if features.boxes else None
    return ShotFormat(tower.frames, tower.side, features.seconds).takes(clip, sightings)
