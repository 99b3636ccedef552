"""Users' own backbones. A run stores only the name, so opening one executes nothing from it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from viewaug.plugins import Registry

if TYPE_CHECKING:
    from torch import nn

X3D_NAMES = ("x3d_tiny", "x3d_xs", "x3d_s", "x3d_m", "x3d_l")

BACKBONES: "Registry[Callable[[int], nn.Module]]" = Registry(
    "backbone", taken=(*X3D_NAMES, "timm", "hf", "skeleton", "flow", "fusion")
)


def register_backbone(name: str, build: "Callable[[int], nn.Module]") -> None:
    """Offer `build(num_classes)` as `model=NAME`.

    The network's `blocks` run one after another, and are all that is used of it. The first takes
    normalised video (B, 3, T, H, W), each gives features (B, C, T, h, w) to the next, and the last
    gives logits (B, num_classes).
    """
    BACKBONES.add(name, build)
