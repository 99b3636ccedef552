"""X3D's depthwise convolutions on the Triton kernel, for those who opt in."""

import torch
from torch import Tensor, nn

from viewaug.kernels.gpu.depthwise import convolve
from viewaug.kernels.gpu.switch import runs_triton
from viewaug.kernels.shapes import same_padding


class TritonDepthwise(nn.Conv3d):
    """A depthwise `Conv3d` whose output is channels-last."""

    @classmethod
    def adopt_all(cls, network: nn.Module) -> None:
        for module in network.modules():
            if type(module) is nn.Conv3d and module.groups > 1:
                module.__class__ = cls

    def forward(self, x: Tensor) -> Tensor:
        if not (runs_triton(x) and x.dim() == 5 and self._as_built()):
            return super().forward(x)
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        return convolve(x.movedim(1, -1).contiguous(), self.weight, self.stride[-1]).movedim(-1, 1)

    def _as_built(self) -> bool:
        geometry = {"stride": self.stride, "padding": list(self.padding)}
        plain = self.dilation == (1, 1, 1) and self.padding_mode == "zeros" and self.bias is None
        return plain and geometry == same_padding(self.weight, self.stride[-1])
