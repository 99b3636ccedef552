"""Choosing, at each call, between a module's own forward and the fused operators."""

from typing import Any

import torch
from torch import Tensor, nn

from viewaug.kernels.registry import runs_kernels

_PLAIN = nn.Parameter, Tensor


class Fusable(nn.Module):
    """Mixed into one of pytorchvideo's modules, whose children and state dict stay as they are.

    The fused operators bypass the children. So the ordinary forward runs whenever that would
    show: a child was replaced, reshaped or hooked, or the network is being exported.
    """

    fused: str
    """The function of `x3d_fused` that does this module's work."""

    @classmethod
    def adopt(cls, module: Any) -> None:
        """Make `module`, of the class that this one extends, an instance of this one."""
        module.__class__ = cls
        module.as_built = _outline(module)

    def forward(self, x: Tensor) -> Tensor:
        if not self._fuses(x):
            return super().forward(x)
        from viewaug.models import x3d_fused  # Other devices need not load Numba.

        run = getattr(x3d_fused, self.fused)
        if not torch.is_autocast_enabled("cpu"):
            return run(self, x)
        with torch.autocast("cpu", enabled=False):
            return run(self, x.float())

    def _fuses(self, x: Tensor) -> bool:
        if not runs_kernels(x):
            return False
        mixed = torch.is_autocast_enabled("cpu") and x.dtype in (torch.bfloat16, torch.float16)
        suits = x.is_cpu and (x.dtype == torch.float32 or mixed) and x.dim() == 5
        return suits and _outline(self) == self.as_built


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
