"""Rules of shape that references, CPU kernels and GPU kernels share."""

from typing import Any

from torch import Size, Tensor


def same_padding(weight: Tensor, stride: int) -> dict[str, Any]:
    """`conv3d` options that keep every frame, and the picture's size at stride 1."""
    return {"stride": (1, stride, stride), "padding": [size // 2 for size in weight.shape[2:]]}


def require_depthwise(weight: Size, channels: int, stride: int) -> None:
    if weight[:2] != (channels, 1) or weight[2:].numel() % 2 == 0 or stride < 1:
        raise ValueError(f"Weights {tuple(weight)} do not fit {channels} single channels.")


def require_taps_fit(values: Tensor, cells: Tensor, weights: Tensor) -> None:
    if cells.shape != weights.shape or cells.shape[:-1] != values.shape[:-1]:
        shapes = (tuple(tensor.shape) for tensor in (cells, weights, values))
        raise ValueError("Cells {} and weights {} do not fit values {}.".format(*shapes))
