"""Every key that all methods share, with its type and its default. A method adds its own."""

from dataclasses import field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from viewaug.config.data import DataSettings
from viewaug.config.training import LoggerSettings, OptimSettings, TrainerSettings
from viewaug.data.cache.settings import (
    CameraSettings,
    CropSettings,
    DepthSettings,
    FrameLimits,
    FrameSettings,
)
from viewaug.data.protocol.settings import Protocol
from viewaug.data.sampling import Augmentation, ClipFormat
from viewaug.errors import require
from viewaug.files import default_cache
from viewaug.schema import Count, Location, Natural, Share, between, section

Degrees = Annotated[float, between(-180, 180)]


@section
class RobustSettings:
    """What recipe=robust adds."""

    motion: Share = 0.0
    """How far the still picture is faded in favour of motion."""
    replace: Share = 0.0
    """The share of a batch that gives way to its virtual views. 0 adds them instead."""
    from_above: bool = False
    """Whether pitch runs from -1/18 to 2/3 of `max_angle`."""


@section
class EventSettings:
    """For clips that are segments of longer recordings."""

    background: bool = False
    """Whether their unlabelled stretches train a background class. A manifest's do by default."""
    score: bool = True
    """Whether the test also finds the events in them, and scores those."""


@section
class Settings:
    method: str = "x3d"
    recipe_name: str = "baseline"
    """Labels the run in reports."""
    seed: Annotated[Natural, Field(lt=2**32)] = 0
    batch_size: Count = 16
    workers: Natural | None = None
    """Loader processes. None is none on a CPU, and up to 8 beside a GPU."""
    cache_dir: Location | None = None
    """None is `default_cache`, on whichever machine the run is used."""
    resume: bool | Location | None = None
    """A run to continue; or true, for whatever the output folder holds."""
    preview_clips: Count = 4

    data: DataSettings = field(default_factory=DataSettings)
    protocol: Protocol = field(default_factory=Protocol)
    events: EventSettings = field(default_factory=EventSettings)
    model: Any = None
    """A method that reads it gives it a type."""
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    logger: LoggerSettings = field(default_factory=LoggerSettings)
    optim: OptimSettings = field(default_factory=OptimSettings)
    recalibrate: bool = True
    """Whether BatchNorm's statistics are measured afresh after training."""

    max_angle: Annotated[float, between(0, 180)] = 0.0
    yaw: tuple[Degrees, Degrees] | None = None
    pitch: tuple[Degrees, Degrees] | None = None
    """Low and high. None follows `max_angle`. Positive pitch looks from above."""
    views: Count = 1
    block: Natural | Literal["input"] = 2
    """The view follows this block, where 0 is the stem; or it turns the subject's own pixels."""
    control: Literal["affine", "flat", "shuffled"] | None = None
    """The same view without its geometry."""
    robust: RobustSettings = field(default_factory=RobustSettings)

    clip: ClipFormat = field(default_factory=ClipFormat)
    frames: FrameLimits = field(default_factory=FrameLimits)
    crop: CropSettings = field(default_factory=CropSettings)
    depth: DepthSettings = field(default_factory=DepthSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    augment: Augmentation = field(default_factory=Augmentation)

    def __post_init__(self) -> None:
        for key, limits in {"yaw": self.yaw, "pitch": self.pitch}.items():
            require(limits is None or limits[0] <= limits[1], key, "[low,high]", limits)

    @property
    def sources(self) -> tuple[str, ...]:
        """The files of a clip that the method reads: "rgb", "depth", or none for no dataset."""
        return ("rgb",)

    @property
    def gains_from_bfloat16(self) -> bool:
        """Whether its training is faster in bfloat16 on a CPU that has it."""
        return False

    @property
    def cache_folder(self) -> Path:
        return self.cache_dir or default_cache()

    @property
    def full_protocol(self) -> Protocol:
        """With the dataset's own training cameras, if it names none."""
        if self.protocol.train_views is not None:
            return self.protocol
        return replace(self.protocol, train_views=self.data.train_views)

    @property
    def framing(self) -> FrameSettings:
        crop = self.crop if self.crop.detector else None
        return FrameSettings(self.frames.short_side, self.frames.max_fps, crop)

    @property
    def yaw_range(self) -> tuple[float, float]:
        return self.yaw or (-self.max_angle, self.max_angle)

    @property
    def pitch_range(self) -> tuple[float, float]:
        if self.pitch is None and self.robust.from_above:
            return -self.max_angle / 18, self.max_angle * 2 / 3
        return self.pitch or (-self.max_angle, self.max_angle)
