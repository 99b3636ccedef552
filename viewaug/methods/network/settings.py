"""The settings of a network's training, and of its pre-training."""

from dataclasses import field, replace
from typing import Annotated

from pydantic import Field

from viewaug.config.settings import Settings
from viewaug.models.backbone import Backbone, TimmBackbone, X3DBackbone
from viewaug.schema import Count, section


@section
class NetworkSettings(Settings):
    model: Backbone = field(default_factory=lambda: X3DBackbone("x3d_tiny"))

    @property
    def backbone(self) -> Backbone:
        """An image network reaches as far as its virtual view."""
        model = self.model
        if isinstance(model, TimmBackbone) and model.last_block is None and self.block in (3, 4):
            return replace(model, last_block=int(self.block))
        return model

    @property
    def gains_from_bfloat16(self) -> bool:
        """X3D's kernels do. The tiny one's are too short to gain much."""
        model = self.model
        return isinstance(model, X3DBackbone) and model.fast and model.name != "x3d_tiny"


@section
class PretrainSettings(NetworkSettings):
    motions: Annotated[Count, Field(ge=2)] = 1600
    """New ones in each epoch, each seen from two directions."""

    @property
    def sources(self) -> tuple[str, ...]:
        return ()
