"""Whether the Triton kernels are used. Importing this does not import Triton."""

import os

import torch
from torch import Tensor

from viewaug.kernels.registry import runs_kernels

WANTED = os.environ.get("VIEWAUG_TRITON") == "1"


def runs_triton(x: Tensor) -> bool:
    return WANTED and runs_kernels(x) and x.is_cuda and x.dtype != torch.float64
