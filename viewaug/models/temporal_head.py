"""From the features of single frames to an action."""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

WIDTH = 96
HIDDEN = 256


class TemporalHead(nn.Module):
    """Features (B, C, T, h, w) of any size -> logits (B, classes).

    It convolves over space and time before it pools, so it sees which way things move.
    """

    def __init__(self, channels: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.narrow = nn.Linear(channels, WIDTH, bias=False)
        self.mix = nn.Sequential(
            nn.BatchNorm3d(2 * WIDTH),
            *_convolution(2 * WIDTH, WIDTH, (1, 1, 1)),
            *_convolution(WIDTH, WIDTH, (3, 3, 3)),
            *_convolution(WIDTH, HIDDEN, (5, 1, 1)),
        )
        self.dropout = nn.Dropout(dropout)
        self.proj = nn.Linear(HIDDEN, classes)

    def forward(self, features: Tensor) -> Tensor:
        cells = features.movedim(1, -1)
        # A few cells of a transformer are many times larger than the rest.
        cells = self.narrow(layer_norm(cells, cells.shape[-1:]))
        # What changes is faint beside what stays, until BatchNorm scales each by itself.
        cells = torch.cat([cells, cells - cells.mean(1, keepdim=True)], -1)
        return self.proj(self.dropout(self.mix(cells.movedim(-1, 1)).mean((2, 3, 4))))


def _convolution(inputs: int, outputs: int, kernel: tuple[int, int, int]) -> list[nn.Module]:
    convolution = nn.Conv3d(inputs, outputs, kernel, padding="same", bias=False)
    return [convolution, nn.BatchNorm3d(outputs), nn.ReLU(inplace=True)]
