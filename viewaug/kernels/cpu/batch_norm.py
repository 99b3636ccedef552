"""BatchNorm's arithmetic per channel. It is tiny, but would take some forty torch calls."""

import math

import torch
from torch import Tensor

from viewaug.kernels.cpu.buffers import empty
from viewaug.kernels.cpu.language import Doubles, Floats, Ints, compiled, inlined
from viewaug.kernels.cpu.launch import launch


def forward(
    moments: Tensor, weight: Tensor, bias: Tensor, count: int, eps: float
) -> tuple[Tensor, Tensor]:
    """See `batch_norm_reference`."""
    affine, statistics = empty(*moments.shape), empty(2, weight.numel())
    launch(_forward, 1, *_arguments(moments, weight, bias, count, eps), affine, statistics)
    return affine, statistics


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
    results = moments.new_empty(moments.shape), empty(weight.numel()), empty(weight.numel())
    arguments = _arguments(moments, weight, bias, count, eps)
    launch(_backward, 1, *arguments, grad.contiguous(), grad_statistics.contiguous(), *results)
    return results


def fold(norm: list[Tensor], eps: float, clips: int) -> Tensor:
    """See `fold_reference`."""
    channels = norm[0].numel()
    affine = empty(clips, 2, channels)
    launch(fold_clips, clips, channels, *fixed_statistics(norm, channels), eps, affine)
    return affine


def track(statistics: Tensor, mean: Tensor, variance: Tensor, batches: Tensor, rate: float) -> None:
    """See `track_reference`."""
    if not statistics.shape == (2, *mean.shape) == (2, *variance.shape) or batches.numel() != 1:
        raise ValueError(f"Statistics {tuple(statistics.shape)} do not fit {tuple(mean.shape)}.")
    launch(_track, 1, mean.numel(), statistics, mean, variance, batches, rate)


def fixed_statistics(norm: list[Tensor], channels: int) -> list[Tensor]:
    """A BatchNorm's weight, bias, mean and variance, as `fold_clips` takes them."""
    shapes = [each.shape for each in norm]
    if shapes != [(channels,)] * 4:
        raise ValueError(f"A BatchNorm of {shapes} does not fit {channels} channels.")
    return [each.contiguous() for each in norm]


def _arguments(moments: Tensor, weight: Tensor, bias: Tensor, count: int, eps: float) -> tuple:
    clips, _, channels = moments.shape
    if moments.shape[1:] != (2, *weight.shape) or weight.shape != bias.shape:
        raise ValueError(f"Weights {tuple(weight.shape)} do not fit {channels} channels.")
    tensors = map(torch.Tensor.contiguous, (moments, weight, bias))
    return clips, channels, *tensors, clips * count, eps


@inlined
def _mean_and_variance(
    moments: Doubles, channel: int, clips: int, channels: int, values: int
) -> tuple[float, float]:
    total = squares = 0.0
    for clip in range(clips):
        total += moments[2 * clip * channels + channel]
        squares += moments[(2 * clip + 1) * channels + channel]
    mean = total / values
    variance = squares / values - mean * mean
    return mean, 0.0 if variance < 0 else variance


@compiled
def _forward(
    start: int,
    stop: int,
    clips: int,
    channels: int,
    moments: Doubles,
    weight: Floats,
    bias: Floats,
    values: int,
    eps: float,
    affine: Floats,
    statistics: Floats,
) -> None:
    for channel in range(channels):
        mean, variance = _mean_and_variance(moments, channel, clips, channels, values)
        statistics[channel] = mean
        statistics[channels + channel] = variance * values / (values - 1)
        scale = weight[channel] / math.sqrt(variance + eps)
        for clip in range(clips):
            affine[2 * clip * channels + channel] = scale
            affine[(2 * clip + 1) * channels + channel] = bias[channel] - mean * scale


@compiled
def _backward(
    start: int,
    stop: int,
    clips: int,
    channels: int,
    moments: Doubles,
    weight: Floats,
    bias: Floats,
    values: int,
    eps: float,
    grad: Floats,
    grad_statistics: Floats,
    grad_moments: Doubles,
    grad_weight: Floats,
    grad_bias: Floats,
) -> None:
    for channel in range(channels):
        mean, variance = _mean_and_variance(moments, channel, clips, channels, values)
        inverse = 1 / math.sqrt(variance + eps)
        grad_scale = grad_shift = 0.0
        for clip in range(clips):
            grad_scale += grad[2 * clip * channels + channel]
            grad_shift += grad[(2 * clip + 1) * channels + channel]
        grad_scale -= mean * grad_shift
        grad_weight[channel], grad_bias[channel] = grad_scale * inverse, grad_shift
        scale = weight[channel] * inverse
        grad_variance = grad_statistics[channels + channel] * values / (values - 1)
        grad_variance -= 0.5 * grad_scale * scale * inverse * inverse
        grad_mean = grad_statistics[channel] - grad_shift * scale - 2 * mean * grad_variance
        for clip in range(clips):
            grad_moments[2 * clip * channels + channel] = grad_mean / values
            grad_moments[(2 * clip + 1) * channels + channel] = grad_variance / values


@compiled
def fold_clips(
    start: int,
    stop: int,
    channels: int,
    weight: Floats,
    bias: Floats,
    mean: Floats,
    variance: Floats,
    eps: float,
    affine: Floats,
) -> None:
    for clip in range(start, stop):
        for channel in range(channels):
            scale = weight[channel] / math.sqrt(variance[channel] + eps)
            affine[2 * clip * channels + channel] = scale
            affine[(2 * clip + 1) * channels + channel] = bias[channel] - mean[channel] * scale


@compiled
def _track(
    start: int,
    stop: int,
    channels: int,
    statistics: Floats,
    mean: Floats,
    variance: Floats,
    batches: Ints,
    rate: float,
) -> None:
    batches[0] += 1
    for channel in range(channels):
        mean[channel] += rate * (statistics[channel] - mean[channel])
        variance[channel] += rate * (statistics[channels + channel] - variance[channel])
