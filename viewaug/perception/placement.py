"""Where a pretrained model runs, and in which arithmetic."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from viewaug.devices import has_bfloat16
from viewaug.perception import hub
from viewaug.perception.batching import Batched

_GPU_BATCH = 16


class _PackedLinear(nn.Module):
    """It keeps its weights in the order in which oneDNN reads them."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        operands = inputs.bfloat16(), self.packed, self.bias
        return torch.ops.mkldnn._linear_pointwise(*operands, "none", [], "")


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

    def pack(self, model: nn.Module) -> None:
        """As `halve`, and a tenth faster on a CPU, for a model that only calls its layers."""
        self.halve(model)
        if self.bfloat16 and self.device.type == "cpu" and has_bfloat16(self.device):
            for name, layer in list(model.named_modules()):
                if isinstance(layer, nn.Linear):
                    model.set_submodule(name, _PackedLinear(layer))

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
