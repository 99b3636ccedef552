"""Input that shows what moves, and mutes the still scene that identifies the camera."""

import torch
from torch import Tensor, nn

from viewaug.kernels.motion import paint_motion

MEAN, STD = 0.45, 0.225
"""The colour statistics that X3D's Kinetics weights expect."""


class Normalise(nn.Module):
    def forward(self, video: Tensor) -> Tensor:
        return (video - MEAN) / STD


class EmphasiseMotion(nn.Module):
    """Paint motion onto a faded copy of the clip: (B, 3, T, H, W) in [0, 1] -> the same shape.

    Each pixel's distance from its usual value and from the previous frame tint the picture along
    the two colour axes that leave brightness alone. Objects and still poses stay visible, and
    the network keeps its three input channels.

    Args:
        still: The share of the picture's contrast that is kept.
    """

    tints: Tensor

    def __init__(self, still: float) -> None:
        super().__init__()
        self.still = still
        axes = torch.tensor([[1.0, -1, 0], [1, 1, -2]])
        self.register_buffer("tints", 4 * nn.functional.normalize(axes), persistent=False)

    def forward(self, video: Tensor) -> Tensor:
        gain = self.still / STD
        return paint_motion(video.movedim(1, -1), self.tints, gain, -MEAN * gain).movedim(-1, 1)
