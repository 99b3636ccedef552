"""Where a pretrained model runs, and in which arithmetic."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from viewaug.perception import hub
from viewaug.perception.batching import Batched

_GPU_BATCH = 16


@dataclass(frozen=True)
class Placement:
    device: torch.device
    bfloat16: bool = False
    int8: bool = False
    """For the large products. It is twice as fast as bfloat16, and every x86 processor has it."""

    @classmethod
    def fastest(cls) -> Self:
        device, dtype = hub.fastest_placement()
        on_x86 = device.type == "cpu" and torch.cpu.get_capabilities().get("avx2", False)
        return cls(device, dtype == torch.bfloat16, bool(on_x86))

    def halve(self, model: nn.Module) -> None:
        """Convert its products' weights once, or `autocast` would on every call."""
        for layer in model.modules() if self.bfloat16 else ():
            if isinstance(layer, nn.Linear | nn.Conv2d | nn.ConvTranspose2d):
                layer.bfloat16()

    @contextmanager
    def running(self) -> Iterator[None]:
        halved = torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)
        with torch.no_grad(), halved:
            yield

    def shared(self, model: Callable[[Tensor], Iterable[Tensor]]) -> Batched:
        """A model of uint8 pictures (B,H,W,3), as a function of one picture for many threads."""

        def run(pictures: np.ndarray) -> list[np.ndarray]:
            with self.running():
                results = model(torch.from_numpy(pictures).to(self.device))
                return [each.float().cpu().numpy() for each in results]

        return Batched(run, 1 if self.device.type == "cpu" else _GPU_BATCH)
