"""X3D's stem, residual unit and head, written with the fused operators `ops` of a device.

Each function reads the weights of one module of `x3d_layers` and does what its forward does.
Features are logically (B,C,T,H,W) between them, and channels-last in memory.
"""

from types import ModuleType
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.kernels.activation import IDENTITY, RELU, SWISH
from viewaug.kernels.references import fold_reference


def run_stem(ops: ModuleType, block: Any, video: Tensor) -> Tensor:
    spatial, temporal = block.conv.conv_t, block.conv.conv_xy
    x = ops.stem(video, spatial.weight, spatial.stride[-1])
    x, moments = ops.depthwise(x, None, temporal.weight, IDENTITY, 1)
    return ops.activate(x, _normalise(ops, block.norm, x, moments), None, RELU).movedim(-1, 1)


def run_unit(ops: ModuleType, unit: Any, features: Tensor) -> Tensor:
    main = unit.branch2
    stride = main.conv_b.stride[-1]
    x = skip = features.movedim(1, -1).contiguous()
    if unit.branch1_conv is not None:
        x, skip = _Fork.apply(x, stride) if x.requires_grad else (x, x[:, :, ::stride, ::stride])
        if unit.branch1_norm is None:
            skip, _ = ops.pointwise(skip, None, unit.branch1_conv.weight, IDENTITY)
        else:
            skip = _project(ops, unit.branch1_conv, unit.branch1_norm, skip, relu=False)
    if _folds(main.norm_a):
        x, affine = _project(ops, main.conv_a, main.norm_a, x), None
    else:
        x, moments = ops.pointwise(x, None, main.conv_a.weight, IDENTITY)
        affine = _normalise(ops, main.norm_a, x, moments)
    x, moments = ops.depthwise(x, affine, main.conv_b.weight, RELU, stride)
    norm, excitation = main.norm_b
    affine = _normalise(ops, norm, x, moments)
    if not isinstance(excitation, nn.Identity):
        squeeze, _, expand, _ = excitation.block
        weights = squeeze.weight, squeeze.bias, expand.weight, expand.bias
        affine = ops.excite(affine, moments, *weights, x.shape[1:4].numel())
    return _project(ops, main.conv_c, main.norm_c, x, affine, skip).movedim(-1, 1)


def run_pool(ops: ModuleType, pool: Any, features: Tensor) -> Tensor:
    x = _project(ops, pool.pre_conv, pool.pre_norm, features.movedim(1, -1))
    x = F.linear(x.mean((1, 2, 3), dtype=torch.float32), pool.post_conv.weight.flatten(1)).relu()
    return x[:, :, None, None, None]


def _project(
    ops: ModuleType,
    conv: Any,
    norm: Any,
    x: Tensor,
    affine: Tensor | None = None,
    skip: Tensor | None = None,
    relu: bool = True,
) -> Tensor:
    """A 1x1x1 convolution, `norm`, `skip` and ReLU. With an `affine`, `x` goes through swish."""
    if _folds(norm):
        return ops.folded_pointwise(x, affine, conv.weight, SWISH, *_fixed(norm), skip, relu)
    x, moments = ops.pointwise(x, affine, conv.weight, SWISH)
    return ops.activate(x, _normalise(ops, norm, x, moments), skip, RELU if relu else IDENTITY)


def _is_fixed(norm: Any) -> bool:
    return not norm.training and norm.running_mean is not None


def _folds(norm: Any) -> bool:
    return not torch.is_grad_enabled() and _is_fixed(norm)


def _fixed(norm: Any) -> tuple[list[Tensor], float]:
    return [norm.weight, norm.bias, norm.running_mean, norm.running_var], norm.eps


def _normalise(ops: ModuleType, norm: Any, x: Tensor, moments: Tensor) -> Tensor:
    """The affine that `norm` applies to `x`. In training, its running statistics move on."""
    if _is_fixed(norm):
        return (ops.fold if _folds(norm) else fold_reference)(*_fixed(norm), x.shape[0])
    if x.shape[:4].numel() == 1:
        raise UserError(
            "BatchNorm cannot train on one value per channel. "
            "Use a larger batch_size, more frames, or frames over 32 pixels."
        )
    affine, statistics = ops.batch_norm(
        moments, norm.weight, norm.bias, x.shape[1:4].numel(), norm.eps
    )
    if norm.training and norm.track_running_stats:
        batches, momentum = norm.num_batches_tracked, norm.momentum
        rate = 1 / (float(batches) + 1) if momentum is None else momentum
        ops.track(statistics, norm.running_mean, norm.running_var, batches, rate)
    return affine


class _Fork(torch.autograd.Function):
    """`x` and its every `stride`th pixel. Slicing would pad the second gradient to full size."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, stride: int) -> tuple[Tensor, Tensor]:
        ctx.stride = stride
        return x.view_as(x), x[:, :, ::stride, ::stride].contiguous()

    @staticmethod
    def backward(ctx: Any, grad: Tensor, grad_sampled: Tensor) -> tuple[Tensor, None]:
        grad[:, :, :: ctx.stride, :: ctx.stride].add_(grad_sampled)
        return grad, None
