"""The tensors that kernels are given: results, and each worker's own memory."""

import torch
from torch import Tensor

from viewaug.kernels.cpu.launch import workers_for
from viewaug.kernels.cpu.matmul import padded
from viewaug.kernels.cpu.staging import RAW

_CPU = torch.device("cpu")


def empty(*shape: int) -> Tensor:
    """Room for a float32 result."""
    return torch.empty(shape, dtype=torch.float32, device=_CPU)


def scratch(tasks: int, size: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Uninitialised memory for each worker."""
    return torch.empty((workers_for(tasks), padded(size)), dtype=dtype, device=_CPU)


def totals(tasks: int, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Zeros for each worker to add to. The sum over the first axis is the result."""
    return torch.zeros((workers_for(tasks), *shape), dtype=dtype, device=_CPU)


def affine_or_raw(x: Tensor, affine: Tensor | None, activation: int) -> tuple[Tensor, int]:
    """The `affine` and `activation` arguments of a kernel that reads `x`."""
    if affine is None:
        return _NOTHING, RAW
    if affine.shape != (x.shape[0], 2, x.shape[-1]):
        raise ValueError(f"An affine {tuple(affine.shape)} does not fit clips {tuple(x.shape)}.")
    return affine.contiguous(), activation


_NOTHING = empty(0)
