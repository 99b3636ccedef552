"""The human pose model: which of a few hundred poses a depth image shows, from any side."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn


class _LocalResponseNorm(nn.LocalResponseNorm):
    """PyTorch's pools in 3D, whose gradient a deterministic run on a GPU refuses."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        squares = nn.functional.pad(x.square(), (0, 0, 0, 0, self.size // 2, self.size // 2))
        return x / (self.k + self.alpha * squares.unfold(1, self.size, 1).mean(-1)) ** self.beta


def _alexnet() -> list[nn.Module]:
    def pooled() -> list[nn.Module]:
        return [nn.ReLU(), nn.MaxPool2d(3, 2)]

    return [
        *[nn.Conv2d(1, 96, 11, stride=4), *pooled(), _LocalResponseNorm(5)],
        *[nn.Conv2d(96, 256, 5, padding=2, groups=2), *pooled(), _LocalResponseNorm(5)],
        *[nn.Conv2d(256, 384, 3, padding=1), nn.ReLU()],
        *[nn.Conv2d(384, 384, 3, padding=1, groups=2), nn.ReLU()],
        *[nn.Conv2d(384, 256, 3, padding=1, groups=2), *pooled()],
        *[nn.Flatten(), nn.Linear(256 * 6 * 6, 4096), nn.ReLU(), nn.Dropout(0.5)],
        *[nn.Linear(4096, 4096), nn.ReLU(), nn.Dropout(0.5)],
    ]


def _small() -> list[nn.Module]:
    def stage(inputs: int, outputs: int, kernel: int, stride: int) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]

    def dense(inputs: int, outputs: int) -> list[nn.Module]:
        return [nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs), nn.ReLU()]

    return [
        *stage(1, 16, 5, 2),
        *stage(16, 32, 3, 2),
        *stage(32, 48, 3, 1),
        *stage(48, 64, 3, 2),
        nn.Flatten(),
        *dense(64 * 6 * 6, 384),
        *dense(384, 512),
    ]


class Architecture(NamedTuple):
    layers: Callable[[], list[nn.Module]]
    size: int
    """Pixels along each side of the input."""
    width: int
    """Dimensions of fc7."""


ARCHITECTURES = {
    "alexnet": Architecture(_alexnet, size=227, width=4096),
    "small": Architecture(_small, size=48, width=512),
}


class PoseNetwork(nn.Module):
    def __init__(self, architecture: str, poses: int) -> None:
        super().__init__()
        layers, self.size, self.width = ARCHITECTURES[architecture]
        self.architecture = architecture
        self.trunk = nn.Sequential(*layers())
        self.head = nn.Linear(self.width, poses)
        for layer in self.trunk:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                # Keeps the signal alive through AlexNet, which has no batch normalisation.
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def fc7(self, crops: torch.Tensor) -> torch.Tensor:
        """(B, size, size) from `crop_person` -> (B, width)."""
        return self.trunk(crops[:, None])

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        """(B, size, size) -> logits (B, poses)."""
        return self.head(self.fc7(crops))
