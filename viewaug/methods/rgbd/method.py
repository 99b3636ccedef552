"""Liu, Akhtar and Mian's RGB-D method: what a run stores, and how it scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import psutil
from rich.filesize import decimal
from scipy.special import softmax

from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.sampling import spans
from viewaug.devices import best_device
from viewaug.errors import UserError
from viewaug.events.prediction import Window
from viewaug.methods.contract import Method, Scoring
from viewaug.methods.rgbd.classifier import SparseDenseClassifier
from viewaug.methods.rgbd.depth_stream import DepthStream
from viewaug.methods.rgbd.fusion import fused_blocks
from viewaug.methods.rgbd.rgb_stream import RgbStream, read_counts
from viewaug.methods.rgbd.settings import RgbdSettings
from viewaug.methods.rgbd.sides import SideClassifier
from viewaug.methods.rgbd.stream import STAGES, Stream
from viewaug.terminal import progress
from viewaug.video.decode import probe
from viewaug.video.depth import probe_depth

if TYPE_CHECKING:
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext

STREAMS: dict[str, type[DepthStream | RgbStream]] = {"depth": DepthStream, "rgb": RgbStream}
SHARPNESS = 10
"""A class's share of the code is about 0 to 1, and may be negative. A softmax makes it a score."""
WINDOW = 10.0
"""Seconds. The method trains on whole clips, so only what is far longer than one is cut."""


@dataclass
class Rgbd(Method):
    """The stages are imported when they are to be trained, so that `predict` starts fast."""

    Settings = RgbdSettings
    files = (STAGES,)
    window = WINDOW

    classes: list[str]
    streams: dict[str, Stream]
    """By name, in the order in which they are fused."""
    equal_weight: bool
    classifier: SparseDenseClassifier
    """Its labels are places in `classes`."""
    sides: SideClassifier | None

    @classmethod
    def prepare(cls, settings: RgbdSettings, split: "Split", cache: Cache) -> None:
        from viewaug.methods.rgbd.stages.streams import trained_streams

        for stream in trained_streams(settings.streams, settings, cache).values():
            cache.get(stream, split.train + split.test)

    @classmethod
    def fit(cls, settings: RgbdSettings, split: "Split", context: "FitContext") -> Self:
        from viewaug.methods.rgbd.stages.streams import trained_streams

        require_no_boxes(split.train + split.test)
        require_memory(len(split.train))  # Before the stages, which may take hours.
        own, cache = settings.classifier, context.cache
        streams = trained_streams(settings.streams, settings, cache, context)
        clips, count = split.train + split.test, len(split.train)  # A bad test clip shows now.
        cached = {name: cache.get(stream, clips)[:count] for name, stream in streams.items()}
        atoms = _on_disk(fused_blocks(streams, cached, split.train, own.equal_weight), cache.folder)
        labels = np.array([split.classes.index(clip.label) for clip in split.train])
        device, sides = str(best_device()), None
        classifier = SparseDenseClassifier(own.ridge, own.sparse_weight, own.sparsity, device)
        classifier.fit(atoms.reshape(count, -1), labels)
        if "rgb" in streams and settings.codebook.mirror:
            counts = read_counts(cached["rgb"])
            sides = SideClassifier.fit(counts, labels, split.classes, classifier)
        return cls(split.classes, streams, own.equal_weight, classifier, sides)

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(self.streams)

    def state(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "streams": {name: stream.state() for name, stream in self.streams.items()},
            "equal_weight": self.equal_weight,
            "classifier": self.classifier.state(),
            "sides": self.sides and self.sides.state(),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(
            state["classes"],
            {name: STREAMS[name].from_state(part) for name, part in state["streams"].items()},
            state["equal_weight"],
            SparseDenseClassifier.from_state(state["classifier"]),
            SideClassifier.from_state(state["sides"]) if state.get("sides") else None,
        )

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        require_no_boxes(clips)
        cached = {name: scoring.cache.get(stream, clips) for name, stream in self.streams.items()}
        fused = fused_blocks(self.streams, cached, clips, self.equal_weight)
        shares = np.concatenate([self.classifier.class_scores(block) for block in fused])
        logits = SHARPNESS * shares
        if self.sides:
            logits = self.sides.logits(logits, read_counts(cached["rgb"]), SHARPNESS)
        return softmax(logits, axis=1)

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        info = (probe if "rgb" in self.streams else probe_depth)(clip.video, clip.fps)
        first = clip.start or 0
        count = round(((clip.end or info.duration) - first) * info.fps)
        parts = spans(count, max(1, round((seconds or WINDOW) * info.fps)))
        for part in progress(parts, clip.video.name):
            start, end = part.start / info.fps, part.stop / info.fps
            window = replace(clip, start=first + start, end=first + end) if parts[1:] else clip
            own = Scoring(Cache(cache.folder))  # One in memory would keep every window.
            yield Window(start, end, self.score_clips([window], own)[0])


def require_no_boxes(clips: Sequence[Clip]) -> None:
    if boxed := next((clip for clip in clips if clip.box), None):
        raise UserError(
            f"{boxed}: the RGB-D method sees whole frames, so neither a manifest's box nor "
            "--people can single a person out. Do without them, or choose another model."
        )


def require_memory(clips: int) -> None:
    """Refuse a training set whose Gram matrix could never fit."""
    needed, memory = 4 * clips**2, psutil.virtual_memory().total
    if needed > memory:
        raise UserError(
            f"The classifier needs {decimal(needed)} for {clips:,} training clips, and this "
            f"machine has {decimal(memory)}. Train on fewer cameras or subjects."
        )


def _on_disk(blocks: Iterable[np.ndarray], folder: Path | None) -> np.ndarray:
    """Blocks of float16, end to end, mapped from a file with no name."""
    with TemporaryFile(dir=folder) as file:
        file.writelines(block.data for block in blocks)
        file.flush()
        return np.memmap(file, np.float16, "r+")
