"""From a batch's moments to the affine that normalises it, in Triton. The sums are in float64."""

from typing import Any

import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels.gpu import tiles

CLIPS, LANES = tl.constexpr(16), tl.constexpr(32)


def forward(
    moments: Tensor, weight: Tensor, bias: Tensor, count: int, eps: float
) -> tuple[Tensor, Tensor]:
    """See `batch_norm_reference`."""
    results = weight.new_empty(moments.shape), weight.new_empty(2, len(weight))
    _launch(_forward, moments, weight, bias, *results, count=count, eps=eps)
    return results


def backward(
    grad: Tensor,
    grad_statistics: Tensor,
    moments: Tensor,
    weight: Tensor,
    bias: Tensor,
    count: int,
    eps: float,
) -> tuple[Tensor, Tensor, Tensor]:
    """The gradients of `moments`, `weight` and `bias`."""
    results = (
        moments.new_empty(moments.shape),
        weight.new_empty(len(weight)),
        bias.new_empty(len(bias)),
    )
    _launch(_backward, moments, weight, grad, grad_statistics, *results, count=count, eps=eps)
    return results


def _launch(kernel: Any, moments: Tensor, *tensors: Tensor, **options: float) -> None:
    clips, _, channels = moments.shape
    grid = (triton.cdiv(channels, LANES.value),)
    tiles.launch(kernel, grid, moments, *tensors, clips, channels, **options)


@triton.jit
def _totals(pairs: tl.tensor, channel: tl.tensor, clips: int, channels: int) -> tl.tuple:
    """Both rows of (B,2,C), summed over the clips."""
    first, second = tl.zeros((CLIPS, LANES), tl.float64), tl.zeros((CLIPS, LANES), tl.float64)
    for start in range(0, clips, CLIPS):
        clip = start + tl.arange(0, CLIPS)[:, None]
        at, exists = pairs + clip * 2 * channels + channel, (clip < clips) & (channel < channels)
        first += tl.load(at, exists, 0.0).to(tl.float64)
        second += tl.load(at + channels, exists, 0.0).to(tl.float64)
    return tl.sum(first, 0)[None, :], tl.sum(second, 0)[None, :]


@triton.jit
def _fill(
    pairs: tl.tensor,
    first: tl.tensor,
    second: tl.tensor,
    channel: tl.tensor,
    clips: int,
    channels: int,
) -> None:
    """Give every clip of (B,2,C) the same two rows."""
    for clip in range(clips):
        tl.store(pairs + clip * 2 * channels + channel, first, channel < channels)
        tl.store(pairs + (clip * 2 + 1) * channels + channel, second, channel < channels)


@triton.jit
def _statistics(moments: tl.tensor, clips: int, channels: int, count: int) -> tl.tuple:
    """This program's channels, the number of values in each, and their mean and variance."""
    channel = tl.program_id(0) * LANES + tl.arange(0, LANES)[None, :]
    values = tl.cast(clips, tl.float64) * tl.cast(count, tl.float64)
    sums, squares = _totals(moments, channel, clips, channels)
    mean = sums / values
    variance = squares / values - mean * mean
    return channel, values, mean, tl.where(variance < 0, 0.0, variance)


@tiles.kernel
def _forward(
    moments: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    affine: tl.tensor,
    statistics: tl.tensor,
    clips: int,
    channels: int,
    count: int,
    eps: float,
) -> None:
    channel, values, mean, variance = _statistics(moments, clips, channels, count)
    scale = tl.load(weight + channel, channel < channels) / tl.sqrt(variance + eps)
    shift = tl.load(bias + channel, channel < channels) - mean * scale
    _fill(affine, scale, shift, channel, clips, channels)
    _fill(statistics, mean, variance * values / (values - 1), channel, 1, channels)


@tiles.kernel
def _backward(
    moments: tl.tensor,
    weight: tl.tensor,
    grad: tl.tensor,
    grad_statistics: tl.tensor,
    grad_moments: tl.tensor,
    grad_weight: tl.tensor,
    grad_bias: tl.tensor,
    clips: int,
    channels: int,
    count: int,
    eps: float,
) -> None:
    channel, values, mean, variance = _statistics(moments, clips, channels, count)
    of_scale, of_shift = _totals(grad, channel, clips, channels)
    of_mean, of_variance = _totals(grad_statistics, channel, 1, channels)
    inverse = 1 / tl.sqrt(variance + eps)
    scale = tl.load(weight + channel, channel < channels) * inverse
    of_scale -= of_shift * mean
    tl.store(grad_weight + channel, of_scale * inverse, channel < channels)
    tl.store(grad_bias + channel, of_shift, channel < channels)
    of_variance = of_variance * values / (values - 1) - of_scale * scale * inverse * inverse / 2
    of_mean -= of_shift * scale + 2 * mean * of_variance
    _fill(grad_moments, of_mean / values, of_variance / values, channel, clips, channels)
