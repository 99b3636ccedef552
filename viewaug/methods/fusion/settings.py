"""The settings of a fusion, and from them those of each stream."""

from dataclasses import field, fields
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from viewaug.config.settings import Settings
from viewaug.methods.flow.settings import FlowModel
from viewaug.methods.hf.settings import HfModel
from viewaug.methods.network.settings import NetworkSettings
from viewaug.methods.registry import find_settings
from viewaug.methods.skeleton.settings import SkeletonModel
from viewaug.schema import Count, between, section

Name = Literal["x3d", "hf", "skeleton", "flow"]
MOTION = "x3d"
"""The stream that `model`, `optim`, `trainer` and the recipe describe."""
STREAMS: tuple[Name, ...] = get_args(Name)
"""Their methods' names, in the order in which they train."""
_NO_VIEW: dict[str, Any] = {"max_angle": 0.0, "yaw": None, "pitch": None}


@section
class Streams:
    streams: Annotated[tuple[Name, ...], Field(min_length=1)] = STREAMS
    folds: Annotated[Count, Field(ge=2, le=20)] = 2
    """Of the training clips. Each stream trains once more for each, without its clips."""
    least_share: Annotated[float, between(0, 1)] = 0.1
    """A stream with a smaller share of the fused evidence is dropped."""
    virtual_view: bool | None = None
    """Whether the X3D has the recipe's view, which needs depth. None spares it robust's alone."""
    hf: HfModel = field(default_factory=HfModel)
    skeleton: SkeletonModel = field(default_factory=SkeletonModel)
    flow: FlowModel = field(default_factory=FlowModel)
    """The keys that model=hf, model=skeleton and model=flow have under `model`."""


@section
class FusionSettings(NetworkSettings):
    fusion: Streams = field(default_factory=Streams)

    @property
    def streams(self) -> dict[str, Settings]:
        return {name: self._stream(name) for name in STREAMS if name in self.fusion.streams}

    def _stream(self, name: str) -> Settings:
        """Turning joints costs nothing, and any other view costs a depth map for each clip."""
        own: dict[str, Any] = {key.name: getattr(self, key.name) for key in fields(Settings)}
        own["method"] = name
        if name != MOTION:
            own |= {"model": getattr(self.fusion, name), "control": None}
        asked = self.fusion.virtual_view
        with_depth = name == MOTION and (self.block != "input" if asked is None else asked)
        return find_settings(name)(**own | ({} if with_depth or name == "skeleton" else _NO_VIEW))
