"""Pinhole cameras: x right, y down, z forward, with the first pixel's centre at (0, 0)."""

import torch
from torch import Tensor


def rotation(yaw: Tensor, pitch: Tensor) -> Tensor:
    """`Rx(pitch) @ Ry(yaw)`: (B,) and (B,) in degrees -> (B, 3, 3)."""
    yaw, pitch = yaw.deg2rad(), pitch.deg2rad()
    cos_y, sin_y, cos_p, sin_p = yaw.cos(), yaw.sin(), pitch.cos(), pitch.sin()
    rows = [
        [cos_y, torch.zeros_like(yaw), sin_y],
        [sin_p * sin_y, cos_p, -sin_p * cos_y],
        [-cos_p * sin_y, sin_p, cos_p * cos_y],
    ]
    return torch.stack([torch.stack(row, -1) for row in rows], -2)


def rotate(matrix: Tensor, points: Tensor) -> Tensor:
    """(B, 3, 3) and (B, N, 3) -> (B, N, 3).

    Not a matrix product, which autocast or TF32 would round to a fraction of a pixel.
    """
    return (matrix[:, None] * points[:, :, None]).sum(-1)


def pivot_shift(turn: Tensor, pivot: Tensor) -> Tensor:
    """What to add after `turn` (B, 3, 3) so that `pivot` (B, 3) stays put: (B, 1, 3)."""
    return pivot[:, None] - rotate(turn, pivot[:, None])


def rays(K: Tensor, height: int, width: int) -> Tensor:
    """The point at depth 1 behind each pixel: (B, 3, 3) -> (B, height * width, 3)."""
    from kornia.geometry.camera import unproject_points  # Only training needs it.

    columns, rows = (torch.arange(n, device=K.device, dtype=K.dtype) for n in (width, height))
    pixels = torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).flatten(0, 1)
    pixels = pixels.expand(len(K), -1, -1)
    return unproject_points(pixels, torch.ones_like(pixels[..., :1]), K[:, None])


def project(points: Tensor, K: Tensor) -> Tensor:
    """(B, N, 3) in front of the camera, and (B, 3, 3) -> pixels (B, N, 2)."""
    from kornia.geometry.camera import project_points

    return project_points(points, K[:, None])


def resampled(K: Tensor, step: tuple[float, float], first: tuple[float, float]) -> Tensor:
    """K (..., 3, 3) for a new image whose pixel `i` lies on old pixel `first + step * i`.

    Both are given as (x, y). This is every resize, crop and stride.
    """
    x, y, one = K.unbind(-2)
    return torch.stack([(x - first[0] * one) / step[0], (y - first[1] * one) / step[1], one], -2)
