"""Choosing, at each call, between a module's own forward and the fused operators."""

from typing import Any

import torch
from torch import Tensor, nn

from viewaug.kernels.gpu.graphs import replayed
from viewaug.kernels.registry import is_traced, runs_kernels
from viewaug.kernels.trust import runs_on_cpu
from viewaug.models import x3d_fused

LAYOUTS = {"planar": torch.contiguous_format, "channels-last": torch.channels_last_3d}
"""On CUDA, the first gets PyTorch's own depthwise convolution, and the second cuDNN's."""
TRITON = "triton"
"""In place of a layout: the Triton kernels where they serve, and otherwise planar."""
_PLAIN = nn.Parameter, Tensor


class Fusable(nn.Module):
    """Mixed into one of `x3d_layers`' modules, whose children and state dict stay as they are.

    The fused operators bypass the children. So the ordinary forward runs whenever that would
    show: a child was replaced, reshaped or hooked, or the network is being exported.
    """

    fused: str
    """The function of `x3d_fused` that does this module's work."""
    layout = "planar"
    """Of its features on a GPU."""

    @classmethod
    def adopt(cls, module: Any) -> None:
        """Make `module`, of the class that this one extends, an instance of this one."""
        module.__class__ = cls
        module.as_built = _outline(module)

    def forward(self, x: Tensor) -> Tensor:
        run = getattr(x3d_fused, self.fused)
        if self._runs_triton(x):
            from viewaug.kernels.gpu import operators as triton_operators

            return run(triton_operators, self, x.to(torch.get_autocast_dtype("cuda")))
        if not self._fuses(x):
            return super().forward(self._laid_out(x))
        from viewaug.kernels import operators  # Other devices need not load LLVM.

        if not torch.is_autocast_enabled("cpu"):
            return run(operators, self, x)
        x = x.bfloat16() if self._trains_in_bfloat16() else x.float()
        with torch.autocast("cpu", enabled=False):
            return run(operators, self, x)

    def _trains_in_bfloat16(self) -> bool:
        """Under the CPU's autocast. Scoring stays in float32, and so agrees with `predict`."""
        mixed = torch.is_autocast_enabled("cpu") and (self.training or torch.is_grad_enabled())
        return mixed and torch.get_autocast_dtype("cpu") == torch.bfloat16

    def _laid_out(self, x: Tensor) -> Tensor:
        """Each module sees to it, since a loader and a virtual view both give channels-last."""
        if is_traced(x) or x.is_cpu or x.dim() != 5:
            return x
        return x.contiguous(memory_format=LAYOUTS.get(self.layout, LAYOUTS["planar"]))

    def _runs_triton(self, x: Tensor) -> bool:
        """They serve training in mixed precision."""
        if self.layout != TRITON or not runs_kernels(x):
            return False
        trains = torch.is_grad_enabled() and torch.is_autocast_enabled("cuda")
        return trains and x.is_cuda and x.dim() == 5 and _outline(self) == self.as_built

    def _fuses(self, x: Tensor) -> bool:
        if is_traced(x):
            return False
        mixed = torch.is_autocast_enabled("cpu") and x.dtype in (torch.bfloat16, torch.float16)
        suits = x.is_cpu and (x.dtype == torch.float32 or mixed) and x.dim() == 5
        group = "x3d in bfloat16" if self._trains_in_bfloat16() else "x3d"
        return suits and _outline(self) == self.as_built and runs_on_cpu(x, group)


class Replayable(Fusable):
    """A stage, whose units decide for themselves unless they all run as one CUDA graph."""

    res_blocks: nn.ModuleList

    def forward(self, x: Tensor) -> Tensor:
        if self._runs_triton(x) and not torch.compiler.is_compiling():
            return replayed(self.res_blocks, x.to(torch.get_autocast_dtype("cuda")))
        return super(Fusable, self).forward(x)


def set_layout(network: nn.Module, layout: str) -> None:
    for module in network.modules():
        if isinstance(module, Fusable):
            module.layout = layout


def _outline(module: Any) -> list[object]:
    """Everything about a module's descendants that the fused operators take for granted."""
    outline: list[object] = []
    for child in module._modules.values():
        if child is None:
            continue
        hooked = child._forward_hooks or child._forward_pre_hooks or child._backward_hooks
        outline += type(child), bool(hooked or child._backward_pre_hooks)
        if isinstance(child, nn.Conv3d):
            outline += child.kernel_size, child.stride, child.padding, child.dilation, child.groups
            outline.append(child.padding_mode)
        elif isinstance(child, nn.AdaptiveAvgPool3d):
            outline.append(child.output_size)
        for parameter in child._parameters.values():
            # A subclass, such as a quantised or sharded weight, may have no memory of its own.
            outline.append(type(parameter) in _PLAIN and parameter.dtype is torch.float32)
        if child._modules:
            outline += _outline(child)
    return outline
