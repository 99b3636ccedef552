"""X3D's training step and inference, beside pytorchvideo's.

VIEWAUG_BENCH_COMPILE=1 adds `torch.compile` to the peer's tunings; it takes minutes a shape.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import torch

from benchmarks.harness import Row, race, sized
from benchmarks.stock import stock_x3d
from benchmarks.x3d_step import CLASSES, PUBLISHED, Work, training_step
from viewaug.devices import has_bfloat16
from viewaug.models.x3d import x3d

OURS, STOCK = "viewaug", "stock pytorchvideo"

ODD = Work("xs", 3, (7, 119, 151))
SMALL = Work("tiny", 16, (8, 64, 48))
ON_GPU = [Work("xs", 32, (4, 160, 160)), Work("m", 16, (16, 224, 224))]


def rows(data: Path | None) -> Iterator[Row]:
    for work in sized([SMALL, *PUBLISHED, ODD], PUBLISHED):
        yield from _training(work, "cpu")
    for work in sized([*PUBLISHED, ODD], PUBLISHED):
        yield _inference(work._replace(batch=1))
    if torch.cuda.is_available():
        for work in ON_GPU:
            yield from _training(work, "cuda")


def _training(work: Work, device: str) -> Iterator[Row]:
    tunings = {"channels-last": {"channels_last": True}}
    ours = {"float32": training_step(x3d, work, device)} if device == "cpu" else {}
    if has_bfloat16(torch.device(device)):
        ours["bfloat16"] = training_step(x3d, work, device, bfloat16=True)
        tunings["channels-last, bfloat16"] = {"channels_last": True, "bfloat16": True}
    if device == "cuda":
        ours = ours or {"float32": training_step(x3d, work, device)}
        tunings["bfloat16"] = {"bfloat16": True}
    if os.environ.get("VIEWAUG_BENCH_COMPILE") == "1":
        tunings |= {
            f"{name}, compiled": each | {"compiled": True} for name, each in tunings.items()
        }
    peers = {name: training_step(stock_x3d, work, device, **each) for name, each in tunings.items()}
    peers[STOCK] = training_step(stock_x3d, work, device)
    rounds = sized(5, 1 if work.size == "m" else 3)
    seconds = race(ours | peers, rounds=20 if device == "cuda" else rounds)
    best = min(peers, key=seconds.__getitem__)
    where = "CPU" if device == "cpu" else torch.cuda.get_device_name()
    for precision in ours:
        title = f"Training step on {where} in {precision}, {work}"
        yield Row(title, seconds[precision], STOCK, seconds[STOCK])
    yield Row(title, seconds[precision], "its best tuning", seconds[best], note=best)


@torch.inference_mode()
def _inference(work: Work) -> Row:
    video = torch.randn(work.batch, 3, *work.clip)
    ours, stock = (build(work.size, CLASSES).eval() for build in (x3d, stock_x3d))
    seconds = race({OURS: lambda: ours(video), STOCK: lambda: stock(video)}, rounds=sized(15, 5))
    return Row(f"Inference on CPU, {work}", 1e3 * seconds[OURS], STOCK, 1e3 * seconds[STOCK], "ms")
