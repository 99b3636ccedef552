"""One training step of an X3D. As a script it takes two, with only that X3D's library loaded.

python -m benchmarks.x3d_step ours|stock SIZE [bfloat16]
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn

CLASSES = 9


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


def training_step(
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


if __name__ == "__main__":
    if sys.argv[1] == "ours":
        from viewaug.models.x3d import x3d
    else:
        from benchmarks.stock import stock_x3d as x3d
    (work,) = (work for work in PUBLISHED if work.size == sys.argv[2])
    step = training_step(x3d, work, "cpu", bfloat16="bfloat16" in sys.argv)
    step()
    step()
