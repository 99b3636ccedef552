"""Whether the CPU's kernels may run: they must load, and agree with their references here."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import torch
from torch import Tensor

from viewaug.kernels.registry import is_traced, runs_kernels
from viewaug.kernels.trials import Trial, attempt
from viewaug.terminal import say

GROUPS = dict.fromkeys(["x3d", "splat", "zbuffer", "motion", "transformer"], 1e-3)
"""Each with the relative error that it may have."""
GROUPS["x3d in bfloat16"] = 0.02


def runs_on_cpu(x: Tensor, group: str) -> bool:
    """Whether this call may use that group of kernels."""
    if is_traced(x) or not x.is_cpu:
        return False
    return _is_sound(group, torch.is_grad_enabled()) and runs_kernels(x)


def check(group: str, gradients: bool) -> Trial:
    """Compare a group on small inputs. Only what a call of this kind needs is compiled."""

    def measure() -> tuple[float, None]:
        from viewaug.kernels.examples import group_error

        return group_error(group, gradients), None

    # Autocast, inference mode, tracers and the like all belong to the caller's thread.
    with ThreadPoolExecutor(1) as fresh:
        return fresh.submit(attempt, group, measure, GROUPS[group]).result()


def _is_sound(group: str, gradients: bool) -> bool:
    return _verdict(group, gradients)


# As `torch.compiler.assume_constant_result`, which would take seconds to import the compiler.
_is_sound._dynamo_marked_constant = True  # type: ignore[attr-defined]


@cache
def _verdict(group: str, gradients: bool) -> bool:
    if fault := check(group, gradients).fault:
        _mention(group, fault)
    return not fault


@cache
def _mention(group: str, fault: str) -> None:
    say(
        f"Warning: plain PyTorch, which is slower, runs in place of the {group} kernels: {fault}. "
        "See `viewaug doctor`."
    )
