"""From a tower's tokens to a window's descriptor: how it looks, and what changes when and where."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import layer_norm, normalize

from viewaug.methods.linear.head import EMBEDDING, Descriptor
from viewaug.models.towers.tower import Tower

_EPSILON = 1e-8
"""A floor, and never added: the ONNX optimiser takes so small a term for zero."""


def taps(tower: Tower) -> tuple[int, int, int]:
    """After how many layers the tokens are read. Pose is clearer early, and meaning late."""
    depth = len(tower.layers)
    return math.ceil(depth * 2 / 3), math.ceil(depth * 5 / 6), depth


def describe(
    tower: Tower,
    close: Tensor,
    wide: Tensor | None,
    first: int = 0,
    found: Tensor | None = None,
    between: Callable[[int, str, Tensor], Tensor] = lambda layer, shot, tokens: tokens,
) -> Descriptor:
    """Tokens that have passed `first` layers, at most the first tap's, -> their descriptor.

    The close-up stands in for a wide shot that is None, or where `found` (B,) is false.
    `between` may change a shot's tokens before each layer.
    """

    def tapped(shot: str, tokens: Tensor) -> list[Tensor]:
        kept = {first: tokens}
        for number in range(first, len(tower.layers)):
            tokens = tower.through(tower.layers[number], between(number, shot, tokens))
            kept |= {number + 1: tokens} if number + 1 in taps(tower) else {}
        return [kept[tap].float() for tap in taps(tower)]

    early, late, last = tapped("close", close)
    near = far = _look(tower, late, last)
    if wide is not None:
        far = _look(tower, *tapped("wide", wide)[1:])
    if found is not None:
        far = [torch.where(found[:, None], *pair) for pair in zip(far, near, strict=True)]
    moments, patches = _normed(tower.moments(late)), _normed(tower.patches(early))
    moving = _moving(patches)
    change = (patches[:, 1:] - patches[:, :-1]).square().mean(-1).clamp_min(_EPSILON).sqrt()
    return {
        EMBEDDING: normalize(near[2] + far[2]),
        "look.close_late": near[0],
        "look.close_last": near[1],
        "look.wide_late": far[0],
        "look.wide_last": far[1],
        "course.trend": _wave(moments, 1),
        "course.arc": _wave(moments, 2),
        "course.spread": moments.var(1, correction=0).clamp_min(_EPSILON).sqrt(),
        "course.moving": _wave(moving, 0),
        "course.moving_trend": _wave(moving, 1),
        "course.moving_arc": _wave(moving, 2),
        "place.change": change.flatten(1),
        "place.change_either_side": (change + change.flip(-1)).flatten(1),
    }


def _look(tower: Tower, late: Tensor, last: Tensor) -> list[Tensor]:
    means = [_normed(tower.moments(tokens)).mean(1) for tokens in (late, last)]
    return [*means, normalize(tower.embedding(last).float())]


def _moving(patches: Tensor) -> Tensor:
    """(B, steps, h, w, C) -> (B, steps, C): the patches that stray from their mean, pooled.

    A still room so drops out, and the limbs that act remain.
    """
    patches = patches.flatten(2, 3)
    strayed = (patches - patches.mean(1, keepdim=True)).square().mean(-1, keepdim=True)
    weights = strayed.square().clamp_min(_EPSILON)
    return (weights * patches).sum(2) / weights.sum(2)


def _wave(series: Tensor, order: int) -> Tensor:
    """A cosine coefficient of (B, steps, C): 0 is the mean, 1 a fall, 2 a dip and return."""
    steps = series.shape[1]
    times = (torch.arange(steps, device=series.device) + 0.5) / steps
    return (series * torch.cos(math.pi * order * times)[:, None]).mean(1)


def _normed(tokens: Tensor) -> Tensor:
    return layer_norm(tokens, tokens.shape[-1:])
