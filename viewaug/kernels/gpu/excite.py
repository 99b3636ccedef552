"""Squeeze-excitation as a change to the affine, in Triton. A program takes one clip."""

from typing import Any

import triton
import triton.language as tl
from torch import Tensor

from viewaug.kernels.gpu import tiles
from viewaug.kernels.gpu.tiles import load, load_pair


def forward(
    affine: Tensor,
    moments: Tensor,
    squeeze: Tensor,
    squeeze_bias: Tensor,
    expand: Tensor,
    expand_bias: Tensor,
    count: int,
) -> Tensor:
    """See `excite_reference`."""
    gated = affine.new_empty(affine.shape)
    _launch(
        affine, moments, squeeze, squeeze_bias, expand, expand_bias, gated, None, None, None, count
    )
    return gated


def backward(
    grad: Tensor,
    affine: Tensor,
    moments: Tensor,
    squeeze: Tensor,
    squeeze_bias: Tensor,
    expand: Tensor,
    expand_bias: Tensor,
    count: int,
) -> list[Tensor]:
    """The gradients of the six tensors."""
    weights = squeeze, squeeze_bias, expand, expand_bias
    sizes = [each.numel() for each in weights]
    results = affine.new_empty(affine.shape), moments.new_empty(moments.shape)
    parts = affine.new_empty(len(affine), sum(sizes))
    _launch(affine, moments, *weights, grad, *results, parts, count)
    # An operator's results may not share memory.
    found = zip(parts.sum(0).split_with_sizes(sizes), weights, strict=True)
    return [*results, *(total.view(each.shape).clone() for total, each in found)]


def _launch(affine: Tensor, moments: Tensor, squeeze: Tensor, *others: Any) -> None:
    sizes = squeeze.shape[:2]
    tensors = affine, moments, squeeze, *others
    tiles.launch(
        _excite, (len(affine),), *tensors, *sizes, *map(tiles.lanes_of, sizes), num_warps=8
    )


@tiles.kernel
def _excite(
    affine: tl.tensor,
    moments: tl.tensor,
    squeeze: tl.tensor,
    squeeze_bias: tl.tensor,
    expand: tl.tensor,
    expand_bias: tl.tensor,
    gated: tl.tensor,
    grad_affine: tl.tensor,
    grad_moments: tl.tensor,
    grad_weights: tl.tensor,
    count: int,
    HIDDEN: tl.constexpr,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
) -> None:
    """Write `gated`; or given room for the gradients, read it as a gradient and write them."""
    clip, unit, channel = (
        tl.program_id(0),
        tl.arange(0, ROWS)[:, None],
        tl.arange(0, LANES)[None, :],
    )
    exists = (unit < HIDDEN) & (channel < CHANNELS)
    down = load(squeeze + unit * CHANNELS + channel, exists)
    up = load(expand + channel * HIDDEN + unit, exists)
    scale, shift = load_pair(affine, clip, channel, CHANNELS)
    raw_mean = load_pair(moments, clip, channel, CHANNELS)[0] / count
    mean = raw_mean * scale + shift
    hidden = tl.sum(down * mean, 1)[:, None] + load(squeeze_bias + unit, unit < HIDDEN)
    hidden = tiles.activated(hidden, tiles.RELU)
    gate = tl.sigmoid(
        tl.sum(up * hidden, 0)[None, :] + load(expand_bias + channel, channel < CHANNELS)
    )
    if grad_affine is None:
        _store_pair(gated, scale * gate, shift * gate, channel, CHANNELS)
    else:
        of_scale, of_shift = load_pair(gated, clip, channel, CHANNELS)
        of_logit = (of_scale * scale + of_shift * shift) * gate * (1 - gate)
        of_hidden = tl.where(hidden > 0, tl.sum(up * of_logit, 1)[:, None], 0.0)
        of_mean = tl.sum(down * of_hidden, 0)[None, :]
        of_scale, of_shift = of_scale * gate + of_mean * raw_mean, of_shift * gate + of_mean
        _store_pair(grad_affine, of_scale, of_shift, channel, CHANNELS)
        _store_pair(grad_moments, of_mean * scale / count, tl.zeros_like(mean), channel, CHANNELS)
        at = grad_weights + clip * (2 * HIDDEN * CHANNELS + HIDDEN + CHANNELS)
        tl.store(at + unit * CHANNELS + channel, of_hidden * mean, exists)
        at += HIDDEN * CHANNELS
        tl.store(at + unit, of_hidden, unit < HIDDEN)
        tl.store(at + HIDDEN + channel * HIDDEN + unit, of_logit * hidden, exists)
        tl.store(at + HIDDEN + HIDDEN * CHANNELS + channel, of_logit, channel < CHANNELS)


@triton.jit
def _store_pair(
    pairs: tl.tensor,
    first: tl.tensor,
    second: tl.tensor,
    channel: tl.tensor,
    CHANNELS: tl.constexpr,
) -> None:
    at = pairs + tl.program_id(0) * 2 * CHANNELS + channel
    tl.store(at, first, channel < CHANNELS)
    tl.store(at + CHANNELS, second, channel < CHANNELS)
