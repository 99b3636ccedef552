"""Measuring which pixel each cell of an image network's feature map is centred on."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.models.framewise import Fit, FramewiseNetwork, feature_map

PROBE_CELLS = 8
"""A probe this wide keeps the windows of its middle cells clear of the padding."""


class CellLayout(NamedTuple):
    """Cell `i` sits on pixel `stride * i + offset`. Each holds a value for y, then for x."""

    stride: tuple[float, float]
    offset: tuple[float, float]


class Call(NamedTuple):
    module: nn.Module
    given: torch.Size
    made: torch.Size


@contextmanager
def recorded_calls(modules: Iterable[nn.Module]) -> Iterator[list[Call]]:
    """Collects the calls of `modules` from a tensor to a tensor, in the order that they end."""
    calls = []

    def record(module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        if inputs and isinstance(inputs[0], Tensor) and isinstance(output, Tensor):
            calls.append(Call(module, inputs[0].shape, output.shape))

    with ExitStack() as hooks:
        for module in dict.fromkeys(modules):
            hooks.enter_context(module.register_forward_hook(record))
        yield calls


@torch.random.fork_rng(devices=[])
def cell_layout(network: FramewiseNetwork, block: int) -> CellLayout:
    """Where the cells after `blocks[block]` lie on the clip.

    Only a module that changes the size of the map moves its cells. Each such module is measured
    alone, since attention and pooled gates let every cell of a whole stage see every pixel.
    """
    training, grid = network.training, network.clip_size
    stride, offset = torch.ones(2), torch.zeros(2)
    features = torch.zeros(1, 3, 1, *grid)
    for stage in network.eval().blocks[: block + 1]:
        with torch.no_grad(), recorded_calls(stage.modules()) as calls:
            features = stage(features)
        goal = feature_map(features).shape[-2:]
        for call in calls:
            axes = (1, 2) if stage.nhwc and not isinstance(call.module, Fit | nn.Conv2d) else (2, 3)
            if len(call.given) != 4 or len(call.made) != 4:
                continue
            before, after = ((shape[axes[0]], shape[axes[1]]) for shape in (call.given, call.made))
            on_the_way = after[0] >= goal[0] and after[1] >= goal[1]  # Not a pooled side branch.
            if before == grid != after and on_the_way:
                step, first = _measure(call, axes)
                stride, offset, grid = stride * step, offset + stride * first, after
        if grid != goal:
            raise UserError(f"The cells after block {block} cannot be located. Set block=input.")
    network.train(training)
    return CellLayout(*((float(y), float(x)) for y, x in (stride, offset)))


def _measure(call: Call, axes: tuple[int, int]) -> tuple[Tensor, Tensor]:
    """One module's stride (2,) and offset (2,), from the inputs that two cells depend on."""
    if isinstance(call.module, Fit):  # A resize keeps the picture's edges where they are.
        step = torch.tensor([call.given[axis] / call.made[axis] for axis in axes])
        return step, (step - 1) / 2

    shape = [16, *call.given[1:]]  # Enough draws for a maximum to fall on every pixel.
    for axis in axes:
        ratio = math.ceil(call.given[axis] / call.made[axis])
        shape[axis] = PROBE_CELLS * ratio + call.given[axis] % ratio  # Padding may depend on it.
    cell = PROBE_CELLS // 2 - 1
    with torch.enable_grad():
        probe = torch.randn(shape, requires_grad=True)
        cells = call.module(probe).movedim(axes, (0, 1))
        centres = []
        for index in (cell, cell + 1):
            (gradient,) = torch.autograd.grad(
                cells[index, index].square().sum(), probe, retain_graph=True
            )
            window = gradient.movedim(axes, (0, 1)).flatten(2).any(2).nonzero()
            centres.append((window.amin(0) + window.amax(0)) / 2)
    step = centres[1] - centres[0]
    return step, centres[0] - cell * step
