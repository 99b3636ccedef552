"""The tensors that kernels are given: results and optional inputs."""

import mmap
from ctypes import CDLL, c_size_t, c_void_p

import torch
from torch import Tensor

from viewaug.kernels.cpu.staging import RAW

_CPU = torch.device("cpu")
_HUGE_PAGE = 2 << 20
_madvise = CDLL(None).madvise if hasattr(mmap, "MADV_HUGEPAGE") else None


def empty(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    """Room for a result."""
    result = torch.empty(shape, dtype=dtype, device=_CPU)
    if _madvise and result.nbytes >= 2 * _HUGE_PAGE:
        # Touching fresh memory a small page at a time would take longer than the kernel does.
        skipped = -result.data_ptr() % _HUGE_PAGE
        length = (result.nbytes - skipped) // _HUGE_PAGE * _HUGE_PAGE
        _madvise(c_void_p(result.data_ptr() + skipped), c_size_t(length), mmap.MADV_HUGEPAGE)
    return result


def gradient_of(affine: Tensor | None) -> Tensor:
    return empty(0) if affine is None else empty(*affine.shape)


def affine_or_raw(x: Tensor, affine: Tensor | None, activation: int) -> tuple[Tensor, int]:
    """The `affine` and `activation` arguments of a kernel that reads `x`."""
    if affine is None:
        return _NOTHING, RAW
    if affine.shape != (x.shape[0], 2, x.shape[-1]):
        raise ValueError(f"An affine {tuple(affine.shape)} does not fit clips {tuple(x.shape)}.")
    return affine.contiguous(), activation


def skip_or_none(y: Tensor, skip: Tensor | None) -> tuple[Tensor, bool]:
    """The `skip` and `residual` arguments of a kernel that writes `y`."""
    if skip is None:
        return y, False
    if skip.shape != y.shape:
        raise ValueError(f"A skip {tuple(skip.shape)} does not fit clips {tuple(y.shape)}.")
    return skip.contiguous(), True


_NOTHING = empty(0)
