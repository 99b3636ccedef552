"""Tinting each pixel of a clip by how it changes."""

import torch
from torch import Tensor

from viewaug.kernels.cpu import motion as cpu_motion
from viewaug.kernels.cpu.motion import KNEE
from viewaug.kernels.registry import define, runs_kernels


def paint_motion_reference(clips: Tensor, tints: Tensor, gain: float, bias: float) -> Tensor:
    """`gain * clips + bias`, plus two tints, for clips (B, T, H, W, 3).

    Args:
        tints: (2, 3): the colours of a pixel that is far from its mean over time, and of one that
            is far from the frame before. The first frame looks to the second.
    """
    neighbours = torch.cat([clips[:, :2][:, -1:], clips[:, :-1]], 1)
    changes = [clips - clips.mean(1, keepdim=True), clips - neighbours]
    motion = torch.stack([change.abs().mean(-1) for change in changes], -1)
    return motion / (motion + KNEE) @ tints + (gain * clips + bias)


_paint_motion = define("paint_motion", cpu_motion.forward, paint_motion_reference)


def paint_motion(clips: Tensor, tints: Tensor, gain: float, bias: float) -> Tensor:
    """`paint_motion_reference`, by a kernel on the CPU unless the clips need a gradient."""
    plain = clips.is_cpu and clips.dtype == tints.dtype == torch.float32 and not clips.requires_grad
    run = _paint_motion if plain and runs_kernels(clips) else paint_motion_reference
    return run(clips, tints, gain, bias)
