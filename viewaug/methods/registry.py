"""The methods by name. A run stores only that name, so opening one executes nothing from it."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from viewaug.config.settings import Settings
from viewaug.plugins import Registry

if TYPE_CHECKING:
    from viewaug.methods.contract import Method

# Each method and its settings, imported when needed: `check` reads settings, but not torch.
_BUILT_IN = {
    "x3d": ("network.method:Network", "network.settings:NetworkSettings"),
    "skeleton": ("skeleton.method:Skeleton", "skeleton.settings:SkeletonSettings"),
    "pretrain": ("network.pretrain:Pretraining", "network.settings:PretrainSettings"),
    "hf": ("hf.method:VideoModel", "hf.settings:HfSettings"),
    "flow": ("flow.method:FlowHistograms", "flow.settings:FlowSettings"),
    "fusion": ("fusion.method:Fusion", "fusion.settings:FusionSettings"),
    "rgbd": ("rgbd.method:Rgbd", "rgbd.settings:RgbdSettings"),
    "nktm": ("rgbd.stages.alone:NktmStage", "rgbd.settings:StageSettings"),
    "pose_model": ("rgbd.stages.alone:PoseModelStage", "rgbd.settings:StageSettings"),
}

_METHODS: "Registry[type[Method]]" = Registry("method", taken=_BUILT_IN)


def register_method(name: str, method: "type[Method]") -> None:
    """Offer a subclass of `Method` as `method=NAME`."""
    _METHODS.add(name, method)


def find_method(name: str) -> "type[Method]":
    return _built_in(_BUILT_IN[name][0]) if name in _BUILT_IN else _METHODS.find(name)


def find_settings(name: str) -> type[Settings]:
    return _built_in(_BUILT_IN[name][1]) if name in _BUILT_IN else _METHODS.find(name).Settings


def _built_in(name: str) -> type:
    return resolve_name(f"{__package__}.{name}")
