"""What goes into the caches. Every value is checked here, before any work starts."""

import math
from dataclasses import dataclass

from viewaug.data.clip import Intrinsics
from viewaug.errors import UserError

DETECTORS = ("faster_rcnn", "detr")
DEPTH_SOURCES = ("auto", "midas", "sensor")

MIDAS_SIZES = range(256, 1024 + 1, 32)
"""Below these MiDaS degrades, and by 128 pixels returns noise, all without an error."""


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
        _require(self.detector in DETECTORS, "crop.detector", self.detector, " or ".join(DETECTORS))
        _require(_within(self.margin, 0, 2), "crop.margin", self.margin, "a share from 0 to 2")
        _require(_positive(self.rate), "crop.rate", self.rate, "a number above 0")
        _require(_within(self.threshold, 0, 1), "crop.threshold", self.threshold, "from 0 to 1")


@dataclass(frozen=True)
class FrameSettings:
    """Larger and faster videos are reduced to these; none is enlarged. None means no limit."""

    short_side: int | None = 256
    max_fps: float | None = 30.0
    crop: CropSettings | None = None

    def __post_init__(self) -> None:
        side, fps = self.short_side, self.max_fps
        _require(side is None or _whole(side, 8), "short_side", side, "8 pixels or more")
        _require(fps is None or _positive(fps), "max_fps", fps, "a number above 0")


@dataclass(frozen=True)
class DepthSettings:
    """Where depth comes from, and how much of it is computed."""

    model: str = "Intel/dpt-large"
    """A MiDaS (DPT) model: a Hugging Face name or a folder."""
    size: int = 288
    """The side of the square picture that MiDaS sees."""
    keyframes: int | None = None
    """Frames of each clip that MiDaS sees. None follows `rate`."""
    rate: float = 2.0
    """Keyframes a second."""
    source: str = "auto"
    """`auto` is a clip's own depth where that is registered to the colour, and else MiDaS."""
    short_side: int = 64
    """Of the cached maps. The virtual view needs one value for each feature cell."""
    near: float = 2.0
    far: float = 6.0
    """The distances given to MiDaS's nearest and farthest points. Only their ratio has effect."""

    def __post_init__(self) -> None:
        count, sources = self.keyframes, ", ".join(DEPTH_SOURCES)
        _require(
            _whole(self.size, 1) and self.size in MIDAS_SIZES,
            "depth.size",
            self.size,
            "a multiple of 32 from 256 to 1024: MiDaS degrades on smaller pictures",
        )
        _require(count is None or _whole(count, 1), "depth.keyframes", count, "1 or more, or null")
        _require(_positive(self.rate), "depth.rate", self.rate, "a number above 0")
        _require(self.source in DEPTH_SOURCES, "depth.source", self.source, f"one of {sources}")
        _require(_whole(self.short_side, 8), "depth.short_side", self.short_side, "8 or more")
        _require(_positive(self.near), "depth.near", self.near, "a distance above 0")
        _require(_positive(self.far) and self.far > self.near, "depth.far", self.far, "over near")


@dataclass(frozen=True)
class CameraSettings:
    """The camera of clips whose dataset gives none: `intrinsics` if set, and else `fov`."""

    intrinsics: Intrinsics | None = None
    fov: float = 60.0
    """Degrees across the frame's longer side, so that it holds however the camera is turned."""

    def __post_init__(self) -> None:
        _require(_within(self.fov, 1, 179), "camera.fov", self.fov, "from 1 to 179 degrees")
        if (given := self.intrinsics) is not None:
            finite = len(given) == 4 and all(_within(value, -1e9, 1e9) for value in given)
            wanted = "[fx,fy,cx,cy] in pixels, with fx and fy above 0"
            _require(finite and min(given[0], given[1]) > 0, "camera.intrinsics", given, wanted)

    def for_frame(self, width: int, height: int) -> Intrinsics:
        if self.intrinsics is not None:
            return Intrinsics(*self.intrinsics)
        focal = max(width, height) / 2 / math.tan(math.radians(self.fov) / 2)
        return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)


def _require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise UserError(f"{name} is {value!r}, but must be {wanted}.")


def _within(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and low <= value <= high


def _positive(value: object) -> bool:
    return _within(value, 1e-9, 1e9)


def _whole(value: object, least: int) -> bool:
    return isinstance(value, int) and value >= least
