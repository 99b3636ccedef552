"""Checking and timing the ways to run an X3D's training step, on the device at hand."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from viewaug.kernels.gpu import switch
from viewaug.kernels.trials import Trial, attempt, relative_error, results, step_seconds
from viewaug.models.x3d import x3d
from viewaug.models.x3d_switch import LAYOUTS, TRITON, set_layout

TOLERANCE = 0.25
"""Rounding to bfloat16 flips a few ReLUs. On a CPU, that moves X3D-M's gradients by 0.11."""
_CHECKED = 2, 3, 4, 64, 64
"""The most of a batch that is compared."""


@dataclass(frozen=True)
class Work:
    """A training step's forward and backward pass."""

    size: str
    shape: tuple[int, ...]
    """(B, 3, T, H, W)."""
    device: torch.device
    dtype: torch.dtype = torch.float32
    """Of autocast."""

    @property
    def layouts(self) -> list[str]:
        """The ways that may serve it on its GPU."""
        triton = switch.WANTED and self.device.type == "cuda" and self.dtype != torch.float32
        return [*LAYOUTS, *[TRITON] * triton]

    def trial(self, name: str, layout: str = "planar", fast: bool = True) -> Trial:
        """It leaves the random state as it was."""

        def measure() -> tuple[float, float]:
            stock, network = self._network(fast=False), self._network(fast)
            set_layout(network, layout)
            video = torch.randn(self.shape).to(self.device)
            video = video.contiguous(memory_format=torch.channels_last_3d)  # As a loader's.

            def step() -> Tensor:
                network.zero_grad()
                with self._autocast():
                    logits = network(video if fast else video.contiguous())
                logits.float().square().sum().backward()
                return next(network.parameters()).grad  # type: ignore[return-value]

            error = max(self._errors(network, stock, video[tuple(map(slice, _CHECKED))]))
            first = step()
            seconds = step_seconds(step, self.device)
            # Later steps may replay CUDA graphs, which must give what the first step gave.
            return max(error, relative_error([step()], [first])), seconds

        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            return attempt(name, measure, TOLERANCE)

    def _network(self, fast: bool) -> nn.Module:
        torch.default_generator.manual_seed(0)
        network = x3d(self.size, 8, dropout=0, fast=fast)
        for norm in network.modules():
            if isinstance(norm, nn.BatchNorm3d):
                nn.init.ones_(norm.weight)  # A new unit's last is zero, and would hide the rest.
        return network.to(self.device)

    def _errors(self, network: nn.Module, stock: nn.Module, x: Tensor) -> Iterator[float]:
        """Each unit gets the reference's own input, since a whole network magnifies rounding."""
        for ours, theirs in zip(_units(network), _units(stock), strict=True):
            x = x.detach().contiguous().requires_grad_()
            found = results(self._autocast()(ours), [x], [x, *_filters(ours)])
            expected = results(theirs, [x], [x, *_filters(theirs)])
            yield relative_error(found, expected)
            x = expected[0]

    def _autocast(self) -> torch.autocast:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed)


def _units(network: Any) -> list[nn.Module]:
    stem, *stages, _ = network.blocks
    return [stem, *(unit for stage in stages for unit in stage.res_blocks)]


def _filters(unit: nn.Module) -> list[Tensor]:
    """Squeeze-excitation's have a bias, and a gradient that is mostly rounding on two clips."""
    return [m.weight for m in unit.modules() if isinstance(m, nn.Conv3d) and m.bias is None]
