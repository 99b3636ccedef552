"""An image network run on each frame of a clip, as blocks that a virtual view can follow."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from viewaug.models.motion import MEAN, STD


class Tokens(NamedTuple):
    """What passes between the blocks of a vision transformer."""

    patches: Tensor
    """(B, C, T, h, w), like any other features."""
    extra: Tensor
    """(B, T, n, C): the class and register tokens, which have no place in the picture."""
    position: Tensor
    """(C, 1, h, w): the embedding of each place, which `patches` include."""


Features = Tensor | Tokens


def to_frames(clips: Tensor) -> Tensor:
    """(B, C, T, h, w) -> (B * T, C, h, w). With channels last in memory, nothing is copied."""
    return clips.transpose(1, 2).flatten(0, 1)


def to_clips(frames: Tensor, length: int) -> Tensor:
    """The inverse of `to_frames`, for clips of this `length`."""
    return frames.unflatten(0, (-1, length)).transpose(1, 2)


class Fit(nn.Module):
    """Frames in X3D's colour statistics -> the size and the statistics of an image network."""

    gain: Tensor
    bias: Tensor

    def __init__(self, size: tuple[int, int], mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.size = size
        centre, spread = torch.tensor([mean, std])[..., None, None]
        self.register_buffer("gain", STD / spread)
        self.register_buffer("bias", (MEAN - centre) / spread)

    def forward(self, frames: Tensor) -> Tensor:
        frames = torch.addcmul(self.bias, frames, self.gain)
        if frames.shape[-2:] != self.size:
            frames = interpolate(frames, self.size, mode="bilinear")
        return frames.contiguous(memory_format=torch.channels_last)


class Stage(nn.Module):
    """Layers of an image network, from clips (B, C, T, h, w) to clips.

    Args:
        nhwc: Whether the layers give (N, h, w, C), as Swin's do. They then take it too, unless
            they start from the picture.
    """

    def __init__(self, layers: Sequence[nn.Module], nhwc: bool = False) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.nhwc = nhwc
        self.frozen = False
        self.lr_scale = 1.0

    def freeze(self) -> None:
        """Fix the weights and BatchNorm's statistics. Autograd then stores nothing here."""
        self.frozen = True
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)

    def forward(self, clips: Tensor) -> Features:
        frames = to_frames(clips)
        if self.nhwc and not isinstance(self.layers[0], Fit):
            frames = frames.movedim(1, -1)
        frames = self.layers(frames)
        return to_clips(frames.movedim(-1, 1) if self.nhwc else frames, clips.shape[2])


class PatchStage(Stage):
    """A transformer's stem: its last layer gives tokens, and their `position()`."""

    def forward(self, clips: Tensor) -> Tokens:
        embedding: Any = self.layers[-1]
        position = embedding.position()
        return _tokens(self.layers(to_frames(clips)), position, clips.shape[2])


class TokenStage(Stage):
    """Transformer blocks, from `Tokens` to `Tokens`."""

    def forward(self, tokens: Tokens) -> Tokens:  # type: ignore[override]
        sequence = torch.cat([tokens.extra, tokens.patches.movedim(1, -1).flatten(2, 3)], 2)
        return _tokens(self.layers(sequence.flatten(0, 1)), tokens.position, sequence.shape[1])


def _tokens(sequence: Tensor, position: Tensor, length: int) -> Tokens:
    """Take apart a sequence (B * T, n + h * w, C)."""
    height, width = position.shape[-2:]
    clips = sequence.unflatten(0, (-1, length))
    extra, patches = clips.split([clips.shape[2] - height * width, height * width], 2)
    return Tokens(patches.unflatten(2, (height, width)).movedim(-1, 1), extra, position)


def feature_map(features: Features) -> Tensor:
    """(B, C, T, h, w), from any kind of block."""
    return features.patches if isinstance(features, Tokens) else features


class FramewiseNetwork(nn.Module):
    """Clips (B, 3, T, H, W) in X3D's colour statistics -> logits (B, classes).

    Args:
        clip_size: The (H, W) that it is built for.
    """

    def __init__(self, stages: Sequence[Stage], head: nn.Module, clip_size: tuple[int, int]):
        super().__init__()
        self.blocks = nn.Sequential(*stages, head)
        self.clip_size = clip_size

    def forward(self, video: Tensor) -> Tensor:
        return self.blocks[-1](feature_map(self.blocks[:-1](video)))
