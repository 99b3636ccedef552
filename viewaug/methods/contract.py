"""What every method offers. Nothing outside this package asks which method a run has."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import torch

from viewaug.config.settings import Settings
from viewaug.data.cache.product import Product
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.events.prediction import Window, mean_scores
from viewaug.events.scorer import Scorer
from viewaug.methods.clip_scorer import ClipScorer
from viewaug.methods.teaching.lesson import teach
from viewaug.methods.teaching.student import Student
from viewaug.terminal import counted, progress, say

if TYPE_CHECKING:  # Scoring a video needs neither pandas nor Lightning.
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext


@dataclass(frozen=True)
class Scoring:
    """How scoring may use the machine. No score depends on it."""

    cache: Cache = field(default_factory=lambda: Cache(None))
    batch_size: int = 4
    workers: int | None = 0


class WindowInputs(NamedTuple):
    """Seconds into a video, and what an exported model is given for that stretch."""

    start: float
    end: float
    inputs: dict[str, np.ndarray]
    """By name, each as a batch of one."""


class Method(ABC):
    """An instance is a trained model. The class methods make one."""

    Settings: ClassVar[type[Settings]] = Settings
    """A subclass adds the method's own keys. `fit` and the others are given an instance of it."""
    distributed: ClassVar[bool] = False
    """Whether `fit` may run on several processes."""
    files: ClassVar[tuple[str, ...]] = ()
    """The names of any files that `fit` leaves in the run's folder."""
    holds_out: ClassVar[bool] = False
    """Whether `fit` makes held-out predictions anyway, and gives them to `context.review`."""
    window: ClassVar[float] = 4.0
    """Seconds: the longest window in which the default `scorers` looks for events."""

    classes: list[str]

    @classmethod
    def products(cls, settings: Any) -> Sequence[Product]:
        """What it needs of every clip. Bad settings and missing models are refused here."""
        return ()

    @classmethod
    def prepare(cls, settings: Any, split: "Split", cache: Cache) -> None:
        """Compute all that `fit` and the test will ask of the cache."""
        for product in cls.products(settings):
            cache.get(product, split.train + split.val + split.test)

    @classmethod
    @abstractmethod
    def fit(cls, settings: Any, split: "Split", context: "FitContext") -> Self:
        """Learn `split.classes` from `split.train`. The test clips are only there to be cached."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """Tensors and plain values, from which `from_state` makes the same model."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: dict[str, Any]) -> Self: ...

    @abstractmethod
    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        """Consecutive windows that cover the clip, of `seconds` or else of the method's length."""

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        """Probabilities (clips, classes), for a test. Override it to work in batches."""
        windows = (self.score_windows(clip, scoring.cache, None) for clip in clips)
        shown = progress(windows, "Scoring", len(clips), counted(len(clips), "clip"))
        return np.array([mean_scores(list(own)) for own in shown])

    def score_streams(self, clips: Sequence[Clip], scoring: Scoring) -> dict[str, np.ndarray]:
        """As `score_clips`, for each part that names actions by itself. A test reports them."""
        return {}

    def scorers(self) -> dict[str, Scorer]:
        """New ones, for finding the events in one stream. Override it to share windows' work."""
        return {"": ClipScorer(lambda clip: self.score_clips([clip], Scoring())[0], self.window)}

    def combine(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        """The probabilities (N, classes) of each of its `scorers` -> its own."""
        (only,) = scores.values()
        return only

    @property
    def sources(self) -> tuple[str, ...]:
        """Which files of a clip it scores, as for `Settings.sources`."""
        return ("rgb",)

    def summary(self) -> dict[str, Any]:
        """JSON values that a fitted model adds to metrics.json."""
        return {}

    @classmethod
    def preview(
        cls, settings: Any, clips: Sequence[Clip], cache: Cache, pictures: Sequence[Path]
    ) -> None:
        """Draw what training sees of each clip, as a PNG file."""
        raise UserError(f"method={settings.method} has nothing to preview.")

    def export(self, path: Path) -> float:
        """Write an ONNX file, and return the most by which its scores differ from this model's."""
        raise UserError("This run is no network, so it cannot be exported. Use `viewaug predict`.")

    @classmethod
    def onnx_inputs(
        cls, preprocessing: dict[str, Any], clip: Clip, cache: Cache
    ) -> Iterator[WindowInputs]:
        """The windows of `score_windows`, rebuilt from an exported file's metadata alone."""
        raise UserError(f"method={preprocessing['method']} does not rebuild its exported inputs.")

    def students(self, settings: Any, clips: Sequence[Clip], cache: Cache) -> dict[str, Student]:
        """Its streams, named as its `scorers` are, ready to learn from clips of one window each."""
        raise NotImplementedError

    def adapt(self, settings: Any, videos: Sequence[Clip], steps: int, seed: int) -> dict[str, Any]:
        """Learn in place from events without labels, and return JSON facts about the change."""
        torch.manual_seed(seed)
        students = self.students(settings, videos, Cache(None))
        lesson = teach(students, self.combine, self.classes, steps)
        if lesson.warning:
            say(lesson.warning)
        return asdict(lesson)

    def require_adaptable(self) -> None:
        """A method adapts if it overrides `students` or `adapt`."""
        if (type(self).students, type(self).adapt) == (Method.students, Method.adapt):
            raise UserError(
                "This run's method cannot adapt. Train one with the default model, an X3D, or "
                "model=timm, hf or skeleton."
            )
        if self.sources != ("rgb",):
            raise UserError("adapt needs a run that was trained on colour video.")


class Stage(Method):
    """Learns from no dataset and names no actions: later runs start from its weights.

    Its `Settings.sources` is empty, and so is the split that it is given.
    """

    def __init__(self, weights: dict[str, Any], scores: dict[str, Any]) -> None:
        self.classes, self._weights, self._scores = [], weights, scores

    def state(self) -> dict[str, Any]:
        return self._weights

    def summary(self) -> dict[str, Any]:
        return self._scores

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        raise UserError("This run trained one stage, and cannot name actions alone.")

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        raise UserError("This run trained one stage, and cannot name actions alone.")
