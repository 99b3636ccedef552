"""`viewaug.load`: a run, ready to name the actions in new videos."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch

from viewaug.data.clip import Clip
from viewaug.data.split import read_split
from viewaug.devices import best_device, named_device, running_on
from viewaug.errors import UserError, require_between
from viewaug.events.background import named
from viewaug.events.cascade import without_slow_streams
from viewaug.events.crowd import CrowdFinder
from viewaug.events.finder import EventFinder, Recogniser
from viewaug.events.prediction import Prediction
from viewaug.jobs.predict import predict_clip, predict_people
from viewaug.jobs.profiling import read_profile, recogniser_of
from viewaug.methods.contract import Method
from viewaug.methods.registry import find_method
from viewaug.runs.claim import require_absent
from viewaug.runs.folder import METRICS, MODEL, SPLIT, is_finished
from viewaug.runs.model import stored_model
from viewaug.terminal import say
from viewaug.video.arrays import as_video
from viewaug.video.decode import iter_frames
from viewaug.video.depth import ARRAY_SUFFIXES, states_no_rate
from viewaug.video.sources import VIDEO_SUFFIXES, find_videos

Place = str | PathLike[str]


@dataclass
class Run:
    folder: Path
    window: float | None = None
    """Seconds in every window. None gives each class windows that suit its durations."""
    device: torch.device = field(default_factory=best_device)
    """Of the model, and of those that find people or depth for it."""

    def __fspath__(self) -> str:
        """A run stands for its folder wherever one is asked for."""
        return str(self.folder)

    @cached_property
    def model(self) -> Method:
        with running_on(self.device), stored_model(self.folder) as (method, state):
            return find_method(method).from_state(state)

    @property
    def classes(self) -> list[str]:
        return named(self.model.classes)

    @cached_property
    def recogniser(self) -> Recogniser:
        with running_on(self.device):
            return recogniser_of(self.model, read_profile(self.folder, self.model), self.folder)

    def finder(self, people: bool = False, live: bool = False) -> EventFinder | CrowdFinder:
        """For one stream of colour frames: `push` them, and it returns their events.

        A `live` one goes without those of a fusion's streams that would hold a camera up.
        """
        if "depth" in self.model.sources:
            raise UserError("This run needs sensor depth, and a stream has colour alone.")
        with running_on(self.device):
            model = without_slow_streams(self.recogniser) if live else self.recogniser
            return (CrowdFinder if people else EventFinder)(model, self.window)

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of metrics.json."""
        if not is_finished(self.folder):
            raise UserError(f"{self.folder} has no scores. Get some with viewaug.evaluate.")
        return json.loads((self.folder / METRICS).read_bytes())

    def predict(
        self, video: Any, depth: Place | None = None, fps: float | None = None, people: bool = False
    ) -> Any:
        """One `Prediction` for a video; a list for a list, a folder of videos or a glob.

        A video may also be RGB frames, as uint8 (T, H, W, 3) in NumPy or torch, with their `fps`.
        That is also the rate of a folder of frames. `people` gives everybody their own events.
        """
        if hasattr(video, "shape"):
            with as_video(video, fps) as path:
                return replace(self.predict_video(path, depth, people=people), video=None)
        several = isinstance(video, Iterable) and not isinstance(video, str)
        sources = list(video) if several else [video]
        videos = self.find(sources)
        if depth is not None and len(videos) > 1:
            raise UserError(f"depth goes with one video, and {len(videos)} were given.")
        predictions = [self.predict_video(found, depth, fps, people) for found in videos]
        single = not several and videos == [Path(sources[0]).expanduser()]
        return predictions[0] if single else predictions

    def find(self, sources: Sequence[Any]) -> list[Path]:
        """The videos that files, folders and globs stand for."""
        suffixes = VIDEO_SUFFIXES + (ARRAY_SUFFIXES if self.model.sources == ("depth",) else ())
        if not all(isinstance(source, str | PathLike) for source in sources):
            raise UserError("A video is a path or an array. Stack frames into one (T, H, W, 3).")
        return [video for source in sources for video in find_videos(source, suffixes)]

    def predict_video(
        self,
        video: Path,
        depth: Place | None = None,
        fps: float | None = None,
        people: bool = False,
    ) -> Prediction:
        depth = None if depth is None else Path(depth).expanduser()
        clip = self._clip(video, depth, self.rate_for(video, fps))
        if people and clip.depth:
            raise UserError("This run uses sensor depth, and cannot tell several people apart.")
        with running_on(self.device):
            if people:
                return predict_people(self.recogniser, clip, self.window)
            scores, timeline = predict_clip(self.model, self.recogniser, clip, self.window)
        require_finite(scores, self.folder)
        return Prediction.of(video, self.classes, scores, timeline)

    def rate_for(self, video: Path, fps: float | None) -> float | None:
        """Unless it is given, a folder of frames has the rate of those that the run trained on."""
        return self._trained_fps if fps is None and states_no_rate(video) else fps

    @cached_property
    def _trained_fps(self) -> float | None:
        path = self.folder / SPLIT
        trained = read_split(path).train if path.exists() else []
        rates = {clip.fps for clip in trained if clip.fps}
        if len(rates) != 1:
            return None
        say(f"Frames are read at {max(rates):g} a second, as in training. Give another with --fps.")
        return rates.pop()

    def export(self, path: Place) -> float:
        """Write an ONNX file, and return the most by which its scores differ from the run's."""
        require_absent(path := Path(path).expanduser())
        with running_on(self.device):
            return self.model.export(path)

    def _clip(self, video: Path, depth: Path | None, fps: float | None) -> Clip:
        sources = self.model.sources
        if "depth" not in sources:
            if depth:
                say("This run scores colour alone, so the depth is not read.")
            return Clip(video, "", "", fps=fps)
        if "rgb" not in sources:
            video = depth = depth or video
        if depth is None:
            raise UserError(f"This run needs sensor depth beside {video}. Give it with --depth.")
        if _is_colour(depth):
            raise UserError(f"{depth} is in colour, and this run needs sensor depth: use --depth.")
        return Clip(video, "", "", depth=depth, fps=fps)


def load(run: Place, window: float | None = None, device: str | torch.device | None = None) -> Run:
    """Open a run. Nothing in it is executed. `window` fixes the windows' length, in seconds.

    `device` is such as "cpu" or "cuda:1". None is an NVIDIA GPU if there is one.
    """
    if window is not None:
        require_between("window", window, 0.1, 600)
    opened = Run(Path(run).expanduser().absolute(), window, named_device(device))
    _ = opened.model  # A damaged run is refused now, and not at its first video.
    return opened


def require_finite(scores: np.ndarray, run: Path) -> None:
    if not np.isfinite(scores).all():
        raise UserError(f"{run / MODEL} gives scores that are not finite: its training diverged.")


def _is_colour(path: Path) -> bool:
    """Its brightness would pass for depth, which may be an 8-bit video too."""
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return False
    (frame,) = iter_frames(path, short_side=32, numbers=[0])
    return bool(np.ptp(frame, axis=2).mean() > 4)
