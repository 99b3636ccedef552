"""What goes into the caches. Every value is checked here, before any work starts."""

import math
from dataclasses import dataclass

from viewaug.data.clip import Intrinsics
from viewaug.errors import require, require_between, require_count

DETECTORS = ("faster_rcnn", "detr")
DEPTH_SOURCES = ("auto", "midas", "sensor")

MIDAS_SIZES = range(256, 1024 + 1, 32)
"""Below these MiDaS degrades, and by 128 pixels returns noise, all without an error."""

_RATES = (0.001, 1000)


@dataclass(frozen=True)
class CropSettings:
    """A square window that follows one person."""

    detector: str = "faster_rcnn"
    margin: float = 0.1
    """Added on each side of the person's box, as a share of its width and height."""
    weights: str | None = None
    """A file for Faster R-CNN; a Hugging Face name or a folder for DETR. None is COCO's."""
    rate: float = 2.0
    """Detections a second."""
    threshold: float = 0.7
    """The least score that counts as a person."""

    def __post_init__(self) -> None:
        require(self.detector in DETECTORS, "crop.detector", " or ".join(DETECTORS), self.detector)
        require(
            isinstance(self.weights, str | None), "crop.weights", "a name or path", self.weights
        )
        require_between("crop.margin", self.margin, 0, 2)
        require_between("crop.rate", self.rate, *_RATES)
        require_between("crop.threshold", self.threshold, 0, 1)


@dataclass(frozen=True)
class FrameSettings:
    """Larger and faster videos are reduced to these; none is enlarged. None means no limit."""

    short_side: int | None = 256
    max_fps: float | None = 30.0
    crop: CropSettings | None = None

    def __post_init__(self) -> None:
        if self.short_side is not None:
            require_count("frames.short_side", self.short_side, least=8)
        if self.max_fps is not None:
            require_between("frames.max_fps", self.max_fps, *_RATES)


@dataclass(frozen=True)
class DepthSettings:
    """Where depth comes from, and how much of it is computed."""

    model: str = "Intel/dpt-large"
    """A MiDaS (DPT) model: a Hugging Face name or a folder."""
    size: int = 384
    """The side of the square picture that MiDaS sees."""
    keyframes: int | None = None
    """Frames of each clip that MiDaS sees. None follows `rate`."""
    rate: float = 1.0
    """Keyframes a second, on average: they gather where things move."""
    source: str = "auto"
    """`auto` is a clip's own depth where that is registered to the colour, and else MiDaS."""
    short_side: int = 64
    """Of the cached maps. The virtual view needs one value for each feature cell."""
    near: float = 2.0
    far: float = 6.0
    """The distances given to MiDaS's nearest and farthest points. Only their ratio has effect."""

    def __post_init__(self) -> None:
        require(isinstance(self.model, str), "depth.model", "a name or a folder", self.model)
        sizes = "a multiple of 32 from 256 (MiDaS degrades on smaller pictures) to 1024"
        require(type(self.size) is int and self.size in MIDAS_SIZES, "depth.size", sizes, self.size)
        if self.keyframes is not None:
            require_count("depth.keyframes", self.keyframes)
        require_between("depth.rate", self.rate, *_RATES)
        sources = f"one of {', '.join(DEPTH_SOURCES)}"
        require(self.source in DEPTH_SOURCES, "depth.source", sources, self.source)
        require_count("depth.short_side", self.short_side, least=8)
        require_between("depth.near", self.near, 1e-3, 1e4)
        require_between("depth.far", self.far, 1e-3, 1e4)
        require(self.far > self.near, "depth.far", "beyond depth.near", self.far)


@dataclass(frozen=True)
class CameraSettings:
    """The camera of clips whose dataset gives none: `intrinsics` if set, and else `fov`."""

    intrinsics: Intrinsics | None = None
    fov: float = 60.0
    """Degrees across the frame's longer side, so that it holds however the camera is turned."""

    def __post_init__(self) -> None:
        require_between("camera.fov", self.fov, 1, 179)
        if (given := self.intrinsics) is not None:
            four = isinstance(given, list | tuple) and len(given) == 4
            require(four, "camera.intrinsics", "[fx,fy,cx,cy] in pixels", given)
            for name, value in zip(Intrinsics._fields, given, strict=True):
                least = 1 if name in ("fx", "fy") else -1e6
                require_between(f"{name} of camera.intrinsics", value, least, 1e6)

    def for_frame(self, width: int, height: int) -> Intrinsics:
        if self.intrinsics is not None:
            return Intrinsics(*self.intrinsics)
        focal = max(width, height) / 2 / math.tan(math.radians(self.fov) / 2)
        return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)
