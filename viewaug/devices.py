"""Where models run. A job chooses once, from the user's settings, and every model follows."""

import itertools
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from filelock import FileLock, Timeout

from viewaug import slurm
from viewaug.errors import UserError, require
from viewaug.terminal import say

CPU = torch.device("cpu")
ACCELERATORS = ("auto", "cpu", "gpu", "cuda", "mps")

_JOB: dict[str, Any] = {"device": None, "slot": 0}
"""Of the whole process, since the threads that fill the cache must see it too."""


def best_device() -> torch.device:
    """The running job's device; outside a job, a GPU if there is one."""
    return _JOB["device"] or own_device()


@contextmanager
def running_on(device: torch.device) -> Iterator[None]:
    with patch.dict(_JOB, device=device):
        yield


def own_device(accelerator: str = "auto", devices: int | list[int] | str = 1) -> torch.device:
    """The one of `find_devices` that belongs to this process."""
    found = find_devices(accelerator, devices)
    return found[_local_rank() % len(found)]


def named_device(name: str | torch.device | None) -> torch.device:
    """For `--device`: auto, cpu, cuda, cuda:1 or mps. None is the running job's."""
    if name is None:
        return best_device()
    kind, _, index = str(name).partition(":")
    known = kind in ACCELERATORS and (not index or (kind == "cuda" and index.isdecimal()))
    require(known, "The device", "auto, cpu, cuda, cuda:NUMBER or mps", str(name))
    return own_device(kind, [int(index)] if index else 1)


def find_devices(accelerator: str, devices: int | list[int] | str) -> list[torch.device]:
    """What `trainer.accelerator` and `trainer.devices` ask for on this machine, or a refusal."""
    kind, wanted = _kind(accelerator), _parsed(devices)
    present = torch.cuda.device_count() if kind == "cuda" else 1
    wanted = present if wanted == -1 else wanted
    if kind == "cpu":
        if isinstance(wanted, list):
            raise UserError(f"trainer.devices={devices} names GPUs, and this job runs on the CPU.")
        return [CPU] * wanted
    if (wanted if isinstance(wanted, int) else max(wanted) + 1) > present:
        raise UserError(
            f"The job asks for the devices {devices}, and sees {present} GPU{'s' * (present > 1)}, "
            "numbered from 0. Lower trainer.devices, or ask the scheduler for more."
        )
    if isinstance(wanted, int):
        first = _JOB["slot"] * wanted + (_local_rank() if wanted == 1 else 0)
        wanted = [(first + step) % present for step in range(wanted)]
    return [torch.device(kind, index) for index in wanted]


@contextmanager
def side_by_side(folder: Path) -> Iterator[None]:
    """Jobs that run at once on one machine, and name the same folder, take its GPUs in turn."""
    for slot in itertools.count():
        try:
            lock = FileLock(folder / f"{slot}.lock").acquire(blocking=False)
        except Timeout:
            continue
        with lock, patch.dict(_JOB, slot=slot):
            yield
        return


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware itself has it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    allowed = torch.backends.cpu.get_cpu_capability() == "AVX512"  # By ATEN_CPU_CAPABILITY.
    return (
        device.type == "cpu" and allowed and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    )


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()


def cuda_fault() -> str | None:
    """Why this PyTorch cannot run on an NVIDIA GPU here, if it cannot."""
    if not torch.cuda.is_available():
        if not torch.backends.cuda.is_built():
            return f"PyTorch {torch.__version__} is built without CUDA."
        return "PyTorch sees no GPU: check the driver, CUDA_VISIBLE_DEVICES and the job's request."
    built = [int(number) for number in re.findall(r"sm_(\d+)", str(torch.cuda.get_arch_list()))]
    major, minor = torch.cuda.get_device_capability(0)
    if 10 * major + minor < min(built, default=0):
        return (
            f"PyTorch {torch.__version__} has no code for the {torch.cuda.get_device_name(0)}. "
            "Install a build for CUDA 12.6, as the README says."
        )
    return None


def _kind(accelerator: str) -> str:
    """`auto` passes over Apple's GPU, on which the CPU's kernels have no counterpart."""
    wanted = f"one of {', '.join(ACCELERATORS)}"
    require(accelerator in ACCELERATORS, "trainer.accelerator", wanted, accelerator)
    if accelerator == "cpu":
        return "cpu"
    if accelerator in ("gpu", "mps") and torch.backends.mps.is_available():
        return "mps"
    fault = "This machine has no Apple GPU." if accelerator == "mps" else cuda_fault()
    if not fault:
        return "cuda"
    if accelerator != "auto":
        raise UserError(
            f"The job asks for {accelerator}. {fault} To do without, set trainer.accelerator=cpu "
            "or give --device cpu."
        )
    _mention_idle_gpu(fault)
    return "cpu"


@cache
def _mention_idle_gpu(fault: str) -> None:
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if shutil.which("nvidia-smi") and not hidden:
        say(f"Warning: this machine has NVIDIA's driver, but the job runs on the CPU. {fault}")


def _parsed(devices: int | list[int] | str) -> int | list[int]:
    """Lightning's forms: a count, -1 or auto for all, and numbers as a list or as "0,2"."""
    text = str(devices).replace(" ", "")
    if text in ("auto", "-1"):
        return -1
    if re.fullmatch(r"[1-9]\d*", text):
        return int(text)
    numbers = [int(number) for number in re.findall(r"\d+", text)]
    valid = re.fullmatch(r"\[[\d,]+\]|\d+,[\d,]*", text) and len(set(numbers)) == len(numbers)
    require(bool(valid), "trainer.devices", "a count, auto, or a list such as [0,2]", devices)
    return numbers


def _local_rank() -> int:
    return int(os.environ.get("LOCAL_RANK") or slurm.local_rank())
