"""How all of X3D's convolutions stride and pad."""

from typing import Any

from torch import Tensor


def same_padding(weight: Tensor, stride: int) -> dict[str, Any]:
    """`conv3d` options that keep every frame, and the picture's size at stride 1."""
    return {"stride": (1, stride, stride), "padding": [size // 2 for size in weight.shape[2:]]}
