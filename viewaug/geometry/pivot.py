"""The centre of rotation: the subject, so that it stays in the frame."""

import torch
from torch import Tensor

from viewaug.geometry.camera import rays, resampled
from viewaug.geometry.cells import known_depth

SAMPLES = 32
"""A centroid needs no more than about this many pixels a side."""


def subject_pivot(depth: Tensor, K: Tensor, video: Tensor | None = None) -> Tensor:
    """The centroid of what moves or, in a still clip, of what is near.

    Args:
        depth: (B, T, H, W), 0 where missing.
        K: (B, 3, 3).
        video: (B, C, T, H, W) in [0, 1]. Without it, motion is read from the depth.

    Returns:
        (B, 3), in the camera's frame.
    """
    step = max(1, min(depth.shape[-2:]) // SAMPLES)
    sampled = (..., slice(step // 2, None, step), slice(step // 2, None, step))
    depth = known_depth(depth[sampled].to(K.dtype))
    # What moves is in front of what it hides, so each pixel counts at its nearest.
    farthest = depth.amax(1)
    nearest = torch.where(depth > 0, depth, farthest[:, None]).amin(1).flatten(1)
    known = nearest > 0
    log_depth = torch.where(known, nearest, 1).log()

    if video is None:
        motion = 1 - nearest / torch.where(known, farthest.flatten(1), 1)
    else:
        video = video[sampled].to(K.dtype)
        motion = (video.amax(2) - video.amin(2)).mean(1).flatten(1)
    typical = log_depth.sum(1, keepdim=True) / known.sum(1, keepdim=True).clamp_min(1)
    nearness = (typical - log_depth).clamp(0, 1)
    # Powers silence sensor noise; each term matters only where the one before it vanishes.
    weight = known * (motion**4 + 1e-4 * nearness**2 + 1e-9)
    weight = weight / weight.sum(1, keepdim=True).clamp_min(1e-12)

    directions = rays(resampled(K, (step, step), (step // 2, step // 2)), *depth.shape[-2:])
    distance = (weight * log_depth).sum(1, keepdim=True).exp()
    return distance * (weight[..., None] * directions).sum(1)
