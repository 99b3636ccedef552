"""The settings of `model=flow`."""

from dataclasses import field
from typing import Literal

from viewaug.config.settings import Settings
from viewaug.schema import section


@section
class FlowModel:
    library: Literal["flow"] = "flow"
    people: bool = True
    """Whether to look for people. Without that, the flow is of the whole picture."""


@section
class FlowSettings(Settings):
    model: FlowModel = field(default_factory=FlowModel)
