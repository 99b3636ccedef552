"""Small inputs on which each operator is compared with its reference, wherever it first runs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from viewaug.kernels import operators as ops
from viewaug.kernels import transformer
from viewaug.kernels.activation import IDENTITY, RELU, SWISH, activate_reference, moments_reference
from viewaug.kernels.motion import paint_motion_reference
from viewaug.kernels.registry import runs_kernels
from viewaug.kernels.splat import splat_reference
from viewaug.kernels.trials import relative_error, results
from viewaug.kernels.zbuffer import zbuffer_reference

_WIDTH = 37
"""Channels: whole vectors and a remainder, on any CPU."""


class Example(NamedTuple):
    operator: Callable[..., Any]
    reference: Callable[..., Any]
    arguments: tuple[Any, ...]
    differentiable: bool = True

    def error(self, gradients: bool) -> float:
        learns = gradients and self.differentiable
        given = [each.detach() if isinstance(each, Tensor) else each for each in self.arguments]
        floats = [each for each in given if isinstance(each, Tensor) and each.is_floating_point()]
        leaves = [each.requires_grad_() for each in floats] if learns else []
        with torch.set_grad_enabled(learns):
            found = results(self.operator, given, leaves)
            return relative_error(found, results(self.reference, given, leaves))


def group_error(group: str, gradients: bool) -> float:
    runs_kernels(torch.ones(1))  # It asks PyTorch's private state, which a new release may lack.
    return max(example.error(gradients) for example in examples(group))


def examples(group: str) -> list[Example]:
    generator = torch.Generator().manual_seed(0)
    random = partial(torch.randn, generator=generator, dtype=torch.float32)
    if dtype := {"x3d": torch.float32, "x3d in bfloat16": torch.bfloat16}.get(group):
        return [*_on_features(random, dtype), *_on_channels(random)]
    if group == "transformer":
        return list(_on_tokens(random))
    if group == "splat":
        cells, weights = torch.randint(20, (3, 20, 4), generator=generator), random(3, 20, 4).relu()
        return [Example(ops.splat, splat_reference, (random(3, 20, _WIDTH), cells, weights))]
    if group == "zbuffer":
        projection = torch.eye(3, 4, dtype=torch.float32) + 0.02 * random(2, 3, 4)
        scene = 2 + random(2, 9, 11).abs(), projection, 2, 0.1
        return [Example(ops.zbuffer, zbuffer_reference, scene, differentiable=False)]
    clips = random(2, 3, 5, 7, 3), random(2, 3), 1.5, -0.5
    return [Example(ops.paint_motion, paint_motion_reference, clips, differentiable=False)]


def _on_features(random: Callable[..., Tensor], dtype: torch.dtype) -> Iterator[Example]:
    x, skip = random(2, 2, 3, 5, 7, _WIDTH).to(dtype)
    affine, mixer = random(2, 2, _WIDTH), random(_WIDTH, _WIDTH, 1, 1, 1)
    video = random(2, 3, 3, 9, 11).to(dtype)
    yield Example(ops.stem, ops.stem_reference, (video, random(_WIDTH, 3, 1, 3, 3), 2))
    for kernel, stride in (((3, 3, 3), 1), ((3, 3, 3), 2), ((5, 1, 1), 1)):
        arguments = x, affine, random(_WIDTH, 1, *kernel), RELU, stride
        yield Example(ops.depthwise, ops.depthwise_reference, arguments)
    yield Example(ops.pointwise, ops.pointwise_reference, (x, affine, mixer, SWISH))
    yield Example(ops.pointwise, ops.pointwise_reference, (x, None, mixer, IDENTITY))
    yield Example(ops.activate, activate_reference, (x, affine, skip, RELU))
    folded = x, affine, mixer, SWISH, list(random(4, _WIDTH).abs() + 0.5), 1e-5, skip, True
    yield Example(
        ops.folded_pointwise, ops.folded_pointwise_reference, folded, differentiable=False
    )


def _on_channels(random: Callable[..., Tensor]) -> Iterator[Example]:
    moments, count = moments_reference(random(2, 3, 5, 7, _WIDTH)), 3 * 5 * 7
    affine, norm = random(2, 2, _WIDTH), list(random(4, _WIDTH).abs() + 0.5)
    yield Example(ops.batch_norm, ops.batch_norm_reference, (moments, *norm[:2], count, 1e-5))
    gate = random(8, _WIDTH, 1, 1, 1) / 6, random(8), random(_WIDTH, 8, 1, 1, 1) / 3, random(_WIDTH)
    yield Example(ops.excite, ops.excite_reference, (affine, moments, *gate, count))
    running = random(2, _WIDTH), *norm[2:], torch.tensor(3), 0.1
    yield Example(_in_copies(ops.track), _in_copies(ops.track_reference), running, False)
    yield Example(ops.fold, ops.fold_reference, (norm, 1e-5, 2), differentiable=False)


def _in_copies(function: Callable[..., None]) -> Callable[..., list[Tensor]]:
    """Gives the tensors that `function` would have changed in place."""

    def changed(*arguments: Any) -> list[Tensor]:
        copies = [each.clone() for each in arguments if isinstance(each, Tensor)]
        function(*copies, *arguments[len(copies) :])
        return copies

    return changed


def _on_tokens(random: Callable[..., Tensor]) -> Iterator[Example]:
    from viewaug.kernels.cpu import attention, rounding

    def in_floats(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *given: [each.float() for each in function(*given)]

    example, rows = partial(Example, differentiable=False), random(5, 16 * _WIDTH)
    tokens = 3 * random(2, 29, 2 * _WIDTH), *random(2, 2, 35, 2 * _WIDTH)
    yield example(attention.attend, transformer.attend_reference, (*tokens, 2))
    to_bytes = in_floats(partial(rounding.to_bytes, mixed=transformer.MIXED))
    arguments = rows, *random(2, 16 * _WIDTH), 128, 127
    yield example(to_bytes, in_floats(transformer.to_bytes_reference), arguments)
    yield example(
        lambda products, *others: rounding.rescale_(products.clone(), *others),
        transformer.rescale_reference,
        (random(5, _WIDTH), random(5), random(_WIDTH)),
    )
