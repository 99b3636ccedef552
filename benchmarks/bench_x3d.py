"""X3D's training step, peak memory and inference, beside pytorchvideo's.

VIEWAUG_BENCH_COMPILE=1 adds `torch.compile` to the peer's tunings; it takes minutes a shape.
"""

import multiprocessing
import os
import re
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

from benchmarks.harness import Row, race
from benchmarks.stock import stock_x3d
from viewaug.models.x3d import x3d

CLASSES = 9
OURS, STOCK = "viewaug", "stock pytorchvideo"


class Work(NamedTuple):
    size: str
    batch: int
    clip: tuple[int, int, int]

    def __str__(self) -> str:
        return f"X3D-{self.size.upper()}, {self.batch} x {'x'.join(map(str, self.clip))}"


PUBLISHED = [
    Work("xs", 5, (4, 160, 160)),
    Work("s", 2, (13, 160, 160)),
    Work("m", 2, (16, 224, 224)),
]
ODD = Work("xs", 3, (7, 119, 151))
SMALL = Work("tiny", 16, (8, 64, 48))
ON_GPU = [Work("xs", 32, (4, 160, 160)), Work("m", 16, (16, 224, 224))]


def rows(data: Path | None) -> Iterator[Row]:
    for work in SMALL, *PUBLISHED, ODD:
        yield from _training(work, "cpu")
    for work in *PUBLISHED, ODD:
        yield _inference(work._replace(batch=1))
    if sys.platform == "linux":
        yield from map(_memory, PUBLISHED)
    if torch.cuda.is_available():
        for work in ON_GPU:
            yield from _training(work, "cuda")


def _training(work: Work, device: str) -> Iterator[Row]:
    tunings = {"channels-last": {"channels_last": True}}
    if device == "cuda":
        halved = {f"{name}, bfloat16": each | {"bfloat16": True} for name, each in tunings.items()}
        tunings |= halved | {"bfloat16": {"bfloat16": True}}
    if os.environ.get("VIEWAUG_BENCH_COMPILE") == "1":
        tunings |= {
            f"{name}, compiled": each | {"compiled": True} for name, each in tunings.items()
        }
    steps = {
        OURS: _step(x3d, work, device, bfloat16=device == "cuda"),
        STOCK: _step(stock_x3d, work, device),
    }
    steps |= {name: _step(stock_x3d, work, device, **each) for name, each in tunings.items()}
    seconds = race(steps, rounds=3 if device == "cpu" else 20)
    ours = seconds.pop(OURS)
    best = min(seconds, key=seconds.__getitem__)
    title = f"Training step on {'CPU' if device == 'cpu' else torch.cuda.get_device_name()}, {work}"
    yield Row(title, ours, STOCK, seconds[STOCK])
    yield Row(title, ours, "its best tuning", seconds[best], note=best)


def _step(
    build: Callable[[str, int], nn.Module],
    work: Work,
    device: str,
    channels_last: bool = False,
    bfloat16: bool = False,
    compiled: bool = False,
) -> Callable[[], None]:
    """Forward, backward and the optimiser, on an ordinary contiguous batch unless tuned."""
    layout = torch.channels_last_3d if channels_last else torch.contiguous_format
    network = build(work.size, CLASSES).to(device)
    if channels_last:
        network.to(memory_format=layout)
    if compiled:
        torch.compiler.reset()  # Or earlier shapes use up its limit, and it runs uncompiled.
        network.compile(dynamic=False)
    optimiser = torch.optim.SGD(network.parameters(), lr=1e-3, momentum=0.9)
    video = torch.randn(work.batch, 3, *work.clip).to(device, memory_format=layout)
    labels = torch.randint(CLASSES, (work.batch,), device=device)

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=bfloat16):
            loss = nn.functional.cross_entropy(network(video), labels)
        loss.backward()
        optimiser.step()
        loss.item()  # Waits for a GPU.

    return step


@torch.inference_mode()
def _inference(work: Work) -> Row:
    video = torch.randn(work.batch, 3, *work.clip)
    ours, stock = (build(work.size, CLASSES).eval() for build in (x3d, stock_x3d))
    seconds = race({OURS: lambda: ours(video), STOCK: lambda: stock(video)}, rounds=15)
    return Row(f"Inference on CPU, {work}", 1e3 * seconds[OURS], STOCK, 1e3 * seconds[STOCK], "ms")


def _memory(work: Work) -> Row:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, max_tasks_per_child=1) as fresh:
        ours, stock = fresh.map(_resident, (x3d, stock_x3d), (work, work))
    note = f"whole process: {ours[1]:.0f} MB against {stock[1]:.0f} MB"
    title = f"Peak memory of training, {work}"
    return Row(title, (ours[1] - ours[0]) / 1024, STOCK, (stock[1] - stock[0]) / 1024, "GB", note)


def _resident(build: Callable[[str, int], nn.Module], work: Work) -> tuple[float, float]:
    """The process's peak megabytes with its libraries loaded, and after two training steps."""

    def peak() -> float:
        # `getrusage` would start from the parent's peak.
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024

    _step(build, Work("tiny", 2, (1, 8, 8)), "cpu")()
    loaded, step = peak(), _step(build, work, "cpu")
    step()
    step()
    return loaded, peak()
