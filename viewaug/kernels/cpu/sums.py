"""Adding up the workers' own sums, in their order. A task is one worker's."""

import torch

from viewaug.kernels.cpu.language import Doubles, Floats, compiled, inlined


@inlined
def _add_up(stop: int, parts: Floats, step: int, total: Floats, count: int) -> None:
    for index in range(count):
        total[index] = parts[index]
    for worker in range(1, stop):
        for index in range(count):
            total[index] += parts[worker * step + index]


@compiled
def _floats(start: int, stop: int, parts: Floats, step: int, total: Floats, count: int) -> None:
    _add_up(stop, parts, step, total, count)


@compiled
def _doubles(start: int, stop: int, parts: Doubles, step: int, total: Doubles, count: int) -> None:
    _add_up(stop, parts, step, total, count)


ADD_UP = {torch.float32: _floats, torch.float64: _doubles}
