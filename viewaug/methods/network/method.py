"""A trained network with its classes and preprocessing: what a run stores, and how it scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor

from viewaug.data.cache.frames import Frames
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.dataset import loader
from viewaug.data.pipeline import ClipPipeline
from viewaug.data.sampling import ClipFormat
from viewaug.data.transforms import to_video
from viewaug.devices import best_device
from viewaug.events.prediction import Window
from viewaug.events.scorer import Scorer
from viewaug.methods.contract import Method, Scoring, WindowInputs
from viewaug.methods.network.inputs import describe, described, read_windows
from viewaug.methods.network.parts import network_of, pipeline_of
from viewaug.methods.network.scorer import NetworkScorer
from viewaug.methods.network.settings import NetworkSettings
from viewaug.methods.teaching.student import Student
from viewaug.models.backbone import Backbone, RegisteredBackbone, TimmBackbone, X3DBackbone
from viewaug.models.registry import X3D_NAMES
from viewaug.models.split import SplitNetwork
from viewaug.schema import plain
from viewaug.terminal import counted, progress

if TYPE_CHECKING:
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext

BATCH = 4
"""The windows of a video that are held at once."""
ADAPTING_BATCH = 16
PICTURE = "virtual_views.png"


@dataclass
class Network(Method):
    """What training alone needs is imported when it is asked for, so that `predict` starts fast."""

    Settings = NetworkSettings
    distributed = True
    files = (PICTURE,)

    backbone: Backbone
    network: SplitNetwork
    classes: list[str]
    frames: FrameSettings
    format: ClipFormat
    mirror_pairs: list[list[str]] = field(default_factory=list)
    """The classes that mirroring turns into each other."""

    @classmethod
    def products(cls, settings: NetworkSettings) -> list[Frames]:
        network_of(settings, 1, load=False)  # A misspelt model is refused before hours of work.
        return [pipeline_of(settings, Cache(None)).frames]

    @classmethod
    def prepare(cls, settings: NetworkSettings, split: "Split", cache: Cache) -> None:
        """Only the training clips need depth."""
        pipeline = pipeline_of(settings, cache)
        pipeline.training(split.train, split.classes, settings.seed)
        pipeline.scoring(split.val + split.test)

    @classmethod
    def fit(cls, settings: NetworkSettings, split: "Split", context: "FitContext") -> Self:
        from viewaug.methods.network.fit import fit

        torch.manual_seed(settings.seed)
        network = network_of(settings, len(split.classes), load=not context.checkpoint.exists())
        pairs = fit(network, settings, split, context, context.folder / PICTURE)
        framing, clip = settings.framing, settings.clip
        return cls(settings.backbone, network.eval(), split.classes, framing, clip, pairs)

    @classmethod
    def preview(
        cls,
        settings: NetworkSettings,
        clips: Sequence[Clip],
        cache: Cache,
        pictures: Sequence[Path],
    ) -> None:
        from viewaug.methods.network.preview import draw_sample

        network, labels = network_of(settings, 1, load=False), [clip.label for clip in clips]
        samples = pipeline_of(settings, cache).training(clips, labels, settings.seed)
        for number, clip in enumerate(progress(clips, "Drawing")):
            title = f"{clip.label}, camera {clip.view}: {clip.video.name}"
            index = int(samples.owners.searchsorted(number))
            draw_sample(samples, index, network, title, pictures[number])

    def state(self) -> dict[str, Any]:
        """An X3D's `weights` have pytorchvideo's parameter names."""
        return {
            "backbone": self.backbone.name,
            "timm": plain(self.backbone) if isinstance(self.backbone, TimmBackbone) else None,
            "motion": self.network.motion,
            "classes": self.classes,
            "frames": plain(self.frames),
            "format": plain(self.format),
            "mirror_pairs": self.mirror_pairs,
            "weights": {name: value.cpu() for name, value in self.network.state_dict().items()},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], fast: bool = True) -> Self:
        """The starting weights are not read, so this needs no download."""
        backbone: Backbone = RegisteredBackbone(name := state["backbone"])
        if state["timm"]:
            backbone = TimmBackbone(**state["timm"])
        elif name in X3D_NAMES:
            backbone = X3DBackbone(name, fast=fast)
        classes, clip = state["classes"], ClipFormat(**state["format"])
        blocks = backbone.build(len(classes), clip.size, load=False)
        network = SplitNetwork(blocks, motion=state["motion"])
        network.load_state_dict(state["weights"])
        frames, pairs = FrameSettings(**state["frames"]), state.get("mirror_pairs", [])
        return cls(backbone, network.to(best_device()).eval(), classes, frames, clip, pairs)

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @torch.inference_mode()
    def score_frames(self, frames: Tensor) -> np.ndarray:
        """uint8 (B, T, H, W, 3) -> probabilities (B, classes)."""
        return self.network(to_video(frames.to(self.device))).softmax(1).cpu().numpy()

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        windows = ClipPipeline(scoring.cache, Frames(self.frames), self.format).scoring(clips)
        batches = loader(windows, scoring.batch_size, scoring.workers, self.device)
        shown = progress(batches, "Scoring", size=counted(len(clips), "clip"))
        scores = [self.score_frames(batch) for batch in shown]
        return windows.per_clip(np.concatenate(scores))

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        clip_format = replace(self.format, seconds=seconds or self.format.seconds)
        windows = read_windows(clip, cache, self.frames, clip_format)
        while batch := list(islice(windows, BATCH)):
            starts, ends, frames = zip(*batch, strict=True)
            yield from map(Window, starts, ends, self.score_frames(torch.stack(frames)))

    def scorers(self) -> dict[str, Scorer]:
        return {"x3d": NetworkScorer(self.score_frames, self.frames, self.format)}

    def export(self, path: Path) -> float:
        """`video` (N, 3, T, H, W) in [0, 1] -> `scores` (N, classes)."""
        from viewaug.methods.onnx import write_onnx

        shape = (3, self.format.frames, *self.format.size, 3)
        frames = torch.randint(256, shape, generator=torch.Generator().manual_seed(0))
        frames = frames.byte() // torch.tensor([1, 2, 8]).byte().view(
            3, 1, 1, 1, 1
        )  # Unlike clips.
        preprocessing = describe(self.frames, self.format)
        stock = self.from_state(self.state(), fast=False).network.cpu()
        inputs, scores = {"video": to_video(frames).contiguous()}, self.score_frames(frames)
        return write_onnx(stock, inputs, scores, self.classes, preprocessing, path)

    @classmethod
    def onnx_inputs(
        cls, preprocessing: dict[str, Any], clip: Clip, cache: Cache
    ) -> Iterator[WindowInputs]:
        for start, end, frames in read_windows(clip, cache, *described(preprocessing)):
            yield WindowInputs(start, end, {"video": to_video(frames[None]).contiguous().numpy()})

    def students(
        self, settings: NetworkSettings, clips: Sequence[Clip], cache: Cache
    ) -> dict[str, Student]:
        from viewaug.methods.network.student import NetworkStudent
        from viewaug.methods.network.views import Views, read_spare

        # What suited the run's training suits its adaptation, but a mirror must not swap classes.
        augment = replace(settings.augment, flip=0) if self.mirror_pairs else settings.augment
        windows = read_spare(clips, cache, self.frames, self.format)
        views = Views(windows, augment, min(settings.batch_size, ADAPTING_BATCH), self.device)
        return {"x3d": NetworkStudent(self.network, views, settings.optim)}
