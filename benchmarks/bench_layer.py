"""The virtual view: its share of a training step, and how its memory grows."""

from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch.profiler import profile

import viewaug
from benchmarks.harness import Row, race, sized
from viewaug.devices import best_device
from viewaug.geometry.pivot import subject_pivot
from viewaug.models.split import Placement, SplitNetwork

STEPS = {"xs": (5, 4, 160), "m": (2, 16, 224)}
"""Batch, frames and side."""


def rows(data: Path | None) -> Iterator[Row]:
    for size, shape in STEPS.items():
        yield _share(size, *shape)
    small, large = (_peak_bytes(side) / (4 * side**2) for side in (32, 128))
    yield Row("Layer's memory per point, 65,536 points", large, "4,096 points", small, "bytes")


def _scene(batch: int, frames: int, side: int, device: torch.device) -> list[torch.Tensor]:
    video = torch.rand(batch, frames, side, side, 3).movedim(-1, 1)
    K = torch.tensor([[side, 0, side / 2], [0, side, side / 2], [0, 0, 1]]).repeat(batch, 1, 1)
    return [tensor.to(device) for tensor in (video, 2 + torch.rand(batch, frames, side, side), K)]


def _share(size: str, batch: int, frames: int, side: int) -> Row:
    device, layer = best_device(), viewaug.VirtualView(60)
    network = SplitNetwork(viewaug.x3d(size, 19), Placement(layer, block=3)).to(device)
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)
    video, depth, K = _scene(batch, frames, side, device)
    features = torch.nn.Sequential(*network.blocks[:4])(video).detach().requires_grad_()

    def step() -> None:
        optimiser.zero_grad()
        network(video, depth, K).logsumexp(1).mean().backward()
        optimiser.step()

    def view() -> None:
        layer(features, depth, K, subject_pivot(depth, K, video)).backward(features.detach())

    seconds = race({"view": _finished(view), "step": _finished(step)}, rounds=sized(9, 3))
    work = f"Layer at block 3, X3D-{size.upper()}, batch {batch}, forward and backward"
    share = f"{seconds['view'] / seconds['step']:.1%} of the step"
    return Row(work, seconds["view"], "the whole step", seconds["step"], note=share)


def _finished(work: Callable[[], None]) -> Callable[[], None]:
    def run() -> None:
        work()
        if torch.accelerator.is_available():
            torch.accelerator.synchronize()

    return run


def _peak_bytes(side: int) -> int:
    _, depth, K = _scene(1, 4, side, torch.device("cpu"))
    features = torch.rand(1, 96, 4, side, side, requires_grad=True)
    with profile(profile_memory=True) as trace:
        viewaug.VirtualView(60)(features, depth, K).sum().backward()
    events = sorted(trace.events(), key=lambda event: event.time_range.start)
    return int(torch.tensor([event.self_cpu_memory_usage for event in events]).cumsum(0).max())
