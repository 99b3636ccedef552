"""What goes into the caches."""

import math
from typing import Annotated, Literal

from pydantic import Field

from viewaug.data.clip import Intrinsics
from viewaug.errors import require
from viewaug.schema import Count, Share, Source, between, section
from viewaug.video.info import VideoInfo

Rate = Annotated[float, between(0.001, 1000)]
Side = Annotated[Count, Field(ge=8)]
Distance = Annotated[float, between(1e-3, 1e4)]
Focal = Annotated[float, between(1, 1e6)]


@section
class CropSettings:
    """A square window that follows one person."""

    detector: Literal["faster_rcnn", "detr", "auto"] | None = None
    """`auto` takes a few of DETR's looks, whatever `rate` is, and crops only small people."""
    margin: Annotated[float, between(0, 2)] = 0.1
    """Added on each side of the person's box, as a share of its width and height."""
    weights: Source | None = None
    """A file for Faster R-CNN; a Hugging Face name or a folder for DETR. None is COCO's."""
    rate: Rate = 2.0
    """Detections a second."""
    threshold: Share = 0.7
    """The least score that counts as a person."""


@section
class FrameLimits:
    """Larger and faster videos are reduced to these; none is enlarged. None means no limit."""

    short_side: Side | None = 80
    max_fps: Rate | None = 15.0


@section
class FrameSettings(FrameLimits):
    crop: CropSettings | None = None


@section
class DepthSettings:
    """Where depth comes from, and how much of it is computed."""

    model: Source = "Intel/dpt-large"
    """A MiDaS (DPT) model: a Hugging Face name or a folder."""
    size: Annotated[Count, Field(ge=256, le=1024, multiple_of=32)] = 288
    """The side of the picture that MiDaS sees. On smaller ones it degrades without an error."""
    keyframes: Count | None = None
    """Frames of each clip that MiDaS sees. None follows `rate`."""
    rate: Rate = 1.0
    """Keyframes a second, on average: they gather where things move."""
    source: Literal["auto", "midas", "sensor"] = "auto"
    """`auto` is a clip's own depth where that is registered to the colour, and else MiDaS."""
    short_side: Side = 64
    """Of the cached maps. The virtual view needs one value for each feature cell."""
    near: Distance = 2.0
    far: Distance = 6.0
    """The distances given to MiDaS's nearest and farthest points. Only their ratio has effect."""

    def __post_init__(self) -> None:
        require(self.far > self.near, "depth.far", "beyond depth.near", self.far)


@section
class CameraSettings:
    """The camera of clips whose dataset gives none: `intrinsics` if set, and else `fov`."""

    intrinsics: tuple[Focal, Focal, float, float] | None = None
    """fx, fy, cx and cy, in pixels."""
    fov: Annotated[float, between(1, 179)] = 60.0
    """Degrees across the frame's longer side, so that it holds however the camera is turned."""

    def for_video(self, info: VideoInfo, own: Intrinsics | None) -> Intrinsics:
        """In the square pixels that are shown. Intrinsics are given in the file's own."""
        if given := own or self.intrinsics:
            return Intrinsics(*given).scaled(*info.stretch)
        width, height = info.size
        focal = max(width, height) / 2 / math.tan(math.radians(self.fov) / 2)
        return Intrinsics(focal, focal, (width - 1) / 2, (height - 1) / 2)
