"""Whether the Triton kernels are used. Importing this does not import Triton."""

import os

import torch
from torch import Tensor

from viewaug.kernels.registry import runs_kernels

WANTED = os.environ.get("VIEWAUG_TRITON") == "1"
_INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"


def runs_triton(x: Tensor) -> bool:
    """Triton's interpreter stands in for a GPU, on the CPU's tensors."""
    if not (WANTED and runs_kernels(x)):
        return False
    return (x.is_cuda or (_INTERPRETED and x.is_cpu)) and x.dtype != torch.float64
