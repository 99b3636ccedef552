"""A trained skeleton network with its classes: what a run stores, and how it scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor

from viewaug.data.cache.product import Product
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.events.prediction import Window
from viewaug.events.scorer import Scorer
from viewaug.methods.contract import Method, Scoring, WindowInputs
from viewaug.methods.skeleton.body import JOINTS
from viewaug.methods.skeleton.network import RIDGE_SHARPNESS, SkeletonNetwork
from viewaug.methods.skeleton.poses import FRAMES, RATES, Poses
from viewaug.methods.skeleton.scorer import SkeletonScorer
from viewaug.methods.skeleton.settings import SkeletonModel, SkeletonSettings
from viewaug.methods.skeleton.windows import JointWindows, read_tracks
from viewaug.methods.teaching.student import LinearStudent, Student
from viewaug.perception.pose import SHA256, URL, model_file
from viewaug.schema import parse, plain
from viewaug.terminal import progress

if TYPE_CHECKING:
    from viewaug.data.split import Split
    from viewaug.training.context import FitContext

BATCH = 32
LEAST_SEEN = 0.8
"""The share of the clips that must show it joints, if it is to adapt to them."""


@dataclass
class Skeleton(Method):
    """It scores on the CPU, where finding the joints takes far longer than this network."""

    Settings = SkeletonSettings

    model: SkeletonModel
    network: SkeletonNetwork
    classes: list[str]
    seconds: float
    trained_on: tuple[str, ...] = ("rgb",)
    mirror_pairs: list[list[str]] = field(default_factory=list)
    """The classes that mirroring turns into each other."""
    detector: str | None = None
    """DETR's weights, if they are not COCO's."""

    @classmethod
    def products(cls, settings: SkeletonSettings) -> Sequence[Product]:
        if "rgb" not in settings.sources:
            return ()
        model_file()
        boxes = PersonBoxes.of(settings.crop)
        boxes.require_detector()
        return (Poses(boxes),)

    @classmethod
    def fit(cls, settings: SkeletonSettings, split: "Split", context: "FitContext") -> Self:
        from viewaug.methods.skeleton.fit import fit

        torch.manual_seed(settings.seed)
        model, seconds = settings.model, settings.clip.seconds
        network = _network(model, split.classes)
        pairs = fit(network, settings, split, context)
        sources, detector = settings.sources, PersonBoxes.of(settings.crop).weights
        return cls(model, network.eval(), split.classes, seconds, sources, pairs, detector)

    @classmethod
    def preview(
        cls,
        settings: SkeletonSettings,
        clips: Sequence[Clip],
        cache: Cache,
        pictures: Sequence[Path],
    ) -> None:
        from viewaug.methods.skeleton.preview import draw_track

        tracks = read_tracks(clips, cache, PersonBoxes.of(settings.crop).weights)
        for track, picture in zip(tracks, pictures, strict=True):
            draw_track(track, settings, picture)

    def state(self) -> dict[str, Any]:
        return {
            "model": plain(self.model),
            "classes": self.classes,
            "seconds": self.seconds,
            "sources": list(self.trained_on),
            "mirror_pairs": self.mirror_pairs,
            "detector": self.detector,
            "weights": dict(self.network.state_dict()),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model, classes = parse(SkeletonModel, state["model"], "model"), state["classes"]
        network = _network(model, classes).eval()
        network.load_state_dict(state["weights"])
        sources, pairs = tuple(state["sources"]), state["mirror_pairs"]
        return cls(model, network, classes, state["seconds"], sources, pairs, state.get("detector"))

    @property
    def sources(self) -> tuple[str, ...]:
        return self.trained_on

    @torch.inference_mode()
    def score_joints(self, joints: Tensor) -> np.ndarray:
        """(B,frames,20,3) -> probabilities (B,classes)."""
        return self.network(joints).softmax(1).numpy()

    def score_clips(self, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
        tracks = read_tracks(clips, scoring.cache, self.detector)
        windows = JointWindows(tracks, self.model.frames, self.seconds)
        return windows.per_clip(np.array(list(self._scores(windows))))

    def score_windows(self, clip: Clip, cache: Cache, seconds: float | None) -> Iterator[Window]:
        tracks = read_tracks([clip], cache, self.detector)
        windows = JointWindows(tracks, self.model.frames, seconds or self.seconds)
        for index, scores in enumerate(self._scores(windows)):
            yield Window(*windows.times(index), scores)

    def scorers(self) -> dict[str, Scorer]:
        frames, seconds = self.model.frames, self.seconds
        return {"skeleton": SkeletonScorer(self.score_joints, frames, seconds, self.detector)}

    def _scores(self, windows: JointWindows) -> Iterator[np.ndarray]:
        for batch in progress(torch.arange(len(windows)).split(BATCH), "Scoring"):
            yield from self.score_joints(torch.stack([windows[i] for i in batch.tolist()]))

    @torch.no_grad()
    def students(self, settings: Any, clips: Sequence[Clip], cache: Cache) -> dict[str, Student]:
        """Its ridge regression learns, which gives half of its logits."""
        network, rows = self.network, []
        for clip in progress(clips, "Finding joints"):
            tracks = read_tracks([clip], cache, self.detector)
            joints = JointWindows(tracks, self.model.frames, self.seconds)[0][None]
            rows.append((network(joints), network.responses(joints), joints.any()[None]))
        logits, features, seen = map(torch.cat, zip(*rows, strict=True))
        if seen.float().mean() < LEAST_SEEN:
            return {"skeleton": Student(logits, features)}
        ridge = network.ridge_weight, network.ridge_bias, RIDGE_SHARPNESS / 2
        return {"skeleton": LinearStudent(logits, features, *ridge)}

    def export(self, path: Path) -> float:
        """`joints` (N,frames,20,3) -> `scores` (N,classes)."""
        from viewaug.methods.onnx import write_onnx

        shape = (3, self.model.frames, len(JOINTS), 3)
        joints = torch.randn(shape, generator=torch.Generator().manual_seed(0)).cumsum(2)
        joints[2] = 0  # Nobody.
        preprocessing = {
            "method": "skeleton",
            "frames": self.model.frames,
            "seconds": self.seconds,
            "input": "float32 metres, x right, y down, z forward, (batch, frames, 20, 3); "
            "all zeros for a window with nobody in it",
            "sampling": "linear interpolation at the middles of `frames` equal parts of the time "
            "from the person's first to their last frame in a clip, or in each window of `seconds`",
            "joints": {name: joint.landmarks for name, joint in JOINTS.items()},
            "from_landmarks": "the mean of these of BlazePose's world landmarks, less the hips; "
            "then x and y gain the hips' pixel times the window's median metres per pixel, which "
            "is a frame's ratio of the joints' RMS distances from their mean in x and y",
            "detector_weights": self.detector,
            "pose_model": {"url": URL, "sha256": SHA256, "frames_per_clip": FRAMES, "fps": RATES},
        }
        inputs, scores = {"joints": joints}, self.score_joints(joints)
        return write_onnx(self.network, inputs, scores, self.classes, preprocessing, path)

    @classmethod
    def onnx_inputs(
        cls, preprocessing: dict[str, Any], clip: Clip, cache: Cache
    ) -> Iterator[WindowInputs]:
        tracks = read_tracks([clip], cache, preprocessing["detector_weights"])
        windows = JointWindows(tracks, preprocessing["frames"], preprocessing["seconds"])
        for index in range(len(windows)):
            yield WindowInputs(*windows.times(index), {"joints": windows[index][None].numpy()})


def _network(model: SkeletonModel, classes: Sequence[str]) -> SkeletonNetwork:
    return SkeletonNetwork(len(classes), model.width, model.members, model.filters)
