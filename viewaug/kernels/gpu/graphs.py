"""Replaying a module's forward and backward pass as CUDA graphs.

Launching X3D's small kernels one by one takes longer than a fast GPU needs to run them.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.func import functional_call

_LAST: WeakKeyDictionary[nn.Module, tuple[object, "_Capture | None"]] = WeakKeyDictionary()
"""Kept outside the modules, so that they can still be copied and pickled."""


def replayed(layers: nn.ModuleList, x: Tensor) -> Tensor:
    """`x` through the layers, by graphs from the second of a row of calls that are alike.

    The first call compiles the kernels. The layers must draw no random numbers.
    """
    modules = list(layers.modules())
    parameters = [p for module in modules for p in module._parameters.values() if p is not None]
    buffers = [b for module in modules for b in module._buffers.values() if b is not None]
    state = (
        (x.shape, x.dtype, x.requires_grad, torch.get_autocast_dtype("cuda")),
        [(tensor.data_ptr(), tensor.requires_grad) for tensor in parameters + buffers],
        [(module.training, module.__dict__.get("momentum")) for module in modules],
    )
    learned = [parameter for parameter in parameters if parameter.requires_grad]
    earlier, capture = _LAST.get(layers, (None, None))
    if state != earlier or not learned:
        _LAST[layers] = state, None
        return nn.Sequential(*layers)(x)
    if capture is None:
        _LAST[layers] = state, (capture := _Capture(nn.Sequential(*layers), x))
    return _Replay.apply(capture, x, *learned)


def release_graphs() -> None:
    """Give back the memory that they hold."""
    _LAST.clear()


class _Capture:
    """Both graphs, and the tensors that they read and write. Capturing runs nothing."""

    def __init__(self, module: nn.Module, x: Tensor) -> None:
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        self.replays = 0
        self.x = torch.empty_like(x).requires_grad_(x.requires_grad)
        # Aliases, since the parameters' own gradient hooks belong to the caller's stream.
        named = {
            n: p.detach().requires_grad_(p.requires_grad) for n, p in module.named_parameters()
        }
        self.leaves = [each for each in (self.x, *named.values()) if each.requires_grad]
        # The loader's thread goes on pinning memory meanwhile.
        options: Any = {"stream": torch.cuda.Stream(x.device), "capture_error_mode": "thread_local"}
        with torch.cuda.device_of(x):
            with torch.cuda.graph(self.forward, **options):
                y = functional_call(module, named, self.x)
            self.y, self.grad_y = y.detach(), torch.empty_like(y)
            with torch.cuda.graph(self.backward, self.forward.pool(), **options):
                grads = list(torch.autograd.grad(y, self.leaves, self.grad_y))
                self.grad_x = grads.pop(0) if x.requires_grad else None
                self.grads = torch.cat([grad.flatten() for grad in grads])
        self.shapes = grads


class _Replay(torch.autograd.Function):
    """What leaves a graph is copied, since the next replay writes over it."""

    @staticmethod
    def forward(ctx: Any, capture: _Capture, x: Tensor, *parameters: Tensor) -> Tensor:
        capture.x.detach().copy_(x)
        capture.forward.replay()
        capture.replays += 1
        ctx.capture, ctx.replay = capture, capture.replays
        return capture.y.clone()

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, grad: Tensor) -> Sequence[Tensor | None]:
        capture = ctx.capture
        if ctx.replay != capture.replays:
            raise RuntimeError(
                "A CUDA graph serves one backward pass after each forward pass. For more, run "
                "without VIEWAUG_TRITON."
            )
        capture.replays += 1
        capture.grad_y.copy_(grad)
        capture.backward.replay()
        grads = torch._utils._unflatten_dense_tensors(capture.grads.clone(), capture.shapes)
        return None, capture.grad_x if capture.grad_x is None else capture.grad_x.clone(), *grads
