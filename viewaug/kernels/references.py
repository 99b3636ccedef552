"""X3D's operators in plain PyTorch. They define what the kernels of every device must compute.

Clips are (B,T,H,W,C); weights are as `nn.Conv3d` holds them. `activation.py` says what moments and
affines are. Arithmetic is in the precision of the weights, and results in that of the clips.
"""

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.grad import conv3d_input

from viewaug.kernels.activation import IDENTITY, RELU, activate_reference, moments_reference
from viewaug.kernels.shapes import same_padding


def stem_reference(video: Tensor, weight: Tensor, stride: int) -> Tensor:
    """Convolve each frame of a video (B,3,T,H,W), padded to keep its size at stride 1."""
    y = F.conv3d(video.to(weight.dtype), weight, **same_padding(weight, stride))
    return y.movedim(1, -1).contiguous().to(video.dtype)


def video_gradient(grad: Tensor, video: Tensor, weight: Tensor, stride: int) -> Tensor:
    """Of the stem's input. Saliency maps ask for it and training never, so it has no kernel."""
    options = same_padding(weight, stride)
    found = conv3d_input(video.shape, weight.to(grad.dtype), grad.movedim(-1, 1), **options)
    return found.contiguous()


def pointwise_reference(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int
) -> tuple[Tensor, Tensor]:
    """Activate `x` and mix its channels. Returns the result and its moments."""
    activated = activate_reference(x.to(weight.dtype), affine, None, activation)
    y = F.linear(activated, weight.flatten(1)).to(x.dtype)
    return y, moments_reference(y)


def depthwise_reference(
    x: Tensor, affine: Tensor | None, weight: Tensor, activation: int, stride: int
) -> tuple[Tensor, Tensor]:
    """Activate `x` and convolve each channel by itself. Returns the result and its moments."""
    activated = activate_reference(x.to(weight.dtype), affine, None, activation).movedim(-1, 1)
    y = F.conv3d(activated, weight, groups=len(weight), **same_padding(weight, stride))
    y = y.movedim(1, -1).contiguous().to(x.dtype)
    return y, moments_reference(y)


def batch_norm_reference(
    moments: Tensor, weight: Tensor, bias: Tensor, count: int, eps: float
) -> tuple[Tensor, Tensor]:
    """The affine that normalises a batch, and the batch's mean and unbiased variance (2,C).

    `count` is the number of positions in one clip.
    """
    values = moments.shape[0] * count
    mean, squares = moments.sum(0) / values
    variance = squares - mean.square()
    scale = weight * (variance + eps).rsqrt()
    affine = torch.stack([scale, bias - mean * scale]).repeat(moments.shape[0], 1, 1)
    statistics = torch.stack([mean, variance * values / (values - 1)])
    return affine.to(weight.dtype), statistics.to(weight.dtype)


def track_reference(
    statistics: Tensor, mean: Tensor, variance: Tensor, batches: Tensor, rate: float
) -> None:
    """Move a BatchNorm's running statistics toward a batch's, in place, and count the batch."""
    batches.add_(1)
    for running, found in zip((mean, variance), statistics.detach(), strict=True):
        running.lerp_(found, rate)


def fold_reference(norm: list[Tensor], eps: float, clips: int) -> Tensor:
    """The affine of a BatchNorm with fixed statistics: its weight, bias, mean and variance."""
    weight, bias, mean, variance = norm
    scale = weight * (variance + eps).rsqrt()
    return torch.stack([scale, bias - mean * scale]).repeat(clips, 1, 1)


def folded_pointwise_reference(
    x: Tensor,
    affine: Tensor | None,
    weight: Tensor,
    activation: int,
    norm: list[Tensor],
    eps: float,
    skip: Tensor | None,
    relu: bool,
) -> Tensor:
    """`pointwise`, a BatchNorm with fixed statistics, and `activate`."""
    y, _ = pointwise_reference(x, affine, weight, activation)
    folded = fold_reference(norm, eps, x.shape[0])
    return activate_reference(y, folded, skip, RELU if relu else IDENTITY)


def excite_reference(
    affine: Tensor,
    moments: Tensor,
    squeeze: Tensor,
    squeeze_bias: Tensor,
    expand: Tensor,
    expand_bias: Tensor,
    count: int,
) -> Tensor:
    """Squeeze-excitation needs only each clip's mean, and its gate only rescales the affine."""
    mean = (moments[:, 0] / count).to(affine.dtype) * affine[:, 0] + affine[:, 1]
    hidden = F.linear(mean, squeeze.flatten(1), squeeze_bias).relu()
    return affine * F.linear(hidden, expand.flatten(1), expand_bias).sigmoid()[:, None]
