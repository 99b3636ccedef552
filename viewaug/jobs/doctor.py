"""What this machine has, and whether each fast path is right on it."""

import platform
from collections.abc import Iterator
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
import torch
from joblib import cpu_count
from rich.filesize import decimal
from torchvision.models.detection import FasterRCNN_ResNet50_FPN_Weights

from viewaug.data.cache.settings import DepthSettings
from viewaug.devices import CPU, cuda_fault, has_bfloat16
from viewaug.kernels import trust
from viewaug.kernels.gpu import switch
from viewaug.kernels.motion import paint_motion
from viewaug.kernels.splat import splat
from viewaug.kernels.trials import Trial, attempt
from viewaug.kernels.zbuffer import zbuffer
from viewaug.methods.hf.settings import HfModel
from viewaug.models.backbone import TimmBackbone
from viewaug.models.x3d_switch import LAYOUTS, TRITON
from viewaug.models.x3d_trials import Work
from viewaug.models.x3d_weights import BUNDLED, PUBLISHED
from viewaug.perception import detectors, hub, pose

PACKAGES = (
    *("viewaug", "torch", "triton", "numba", "numpy", "pytorch-lightning", "hydra-core", "av"),
    *("transformers", "timm", "wandb", "onnxruntime", "hydra-submitit-launcher"),
)
ON_CPU = Work("tiny", (8, 3, 8, 64, 64), CPU)
_ON_GPU = "m", (4, 3, 16, 224, 224)
_OPERATORS = {"splat": splat, "zbuffer": zbuffer, "motion": paint_motion}


def versions() -> dict[str, str]:
    found = {"system": platform.platform(), "python": platform.python_version()}
    for name in PACKAGES:
        installed = next(iter(metadata.distributions(name=name)), None)
        found[name] = installed.version if installed else "not installed"
    return found | {"CUDA": torch.version.cuda or "not built in"}


def devices() -> dict[str, str]:
    vectors, memory = torch.backends.cpu.get_cpu_capability(), psutil.virtual_memory().total
    found = {"cpu": _described(f"{cpu_count()} cores with {vectors}", memory, CPU)}
    for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0):
        gpu, device = torch.cuda.get_device_properties(index), torch.device("cuda", index)
        found[str(device)] = _described(gpu.name, gpu.total_memory, device)
    if fault := cuda_fault():
        found["cuda"] = fault
    if torch.backends.mps.is_available():
        found["mps"] = "Used only when it is asked for."
    return found


def pretrained() -> dict[str, Path | None]:
    """Where each default model is, or None if it would be downloaded. This needs no network."""
    files = PUBLISHED | {
        "Faster R-CNN": FasterRCNN_ResNet50_FPN_Weights.COCO_V1.url,
        "BlazePose": pose.URL,
    }
    names = DepthSettings().model, detectors.DETR, HfModel().name, f"timm/{TimmBackbone().name}"
    found = {name: hub.file_at_hand(url) for name, url in files.items()}
    return {**BUNDLED, **found, **{name: hub.model_at_hand(name) for name in names}}


def trials(device: torch.device) -> Iterator[Trial]:
    """The CPU's paths, then the device's. Triton comes last, since a fault may spoil the GPU."""
    for group in trust.GROUPS:
        found = trust.check(group, gradients=True)
        yield Trial(f"cpu: {group} kernels", found.error, fault=found.fault)
    yield ON_CPU.trial(_title(ON_CPU, "kernels"))
    yield ON_CPU.trial(_title(ON_CPU, "plain PyTorch"), fast=False)
    if device.type == "cpu":
        return

    half = torch.bfloat16 if has_bfloat16(device) else torch.float16
    works = [Work(*_ON_GPU, device, dtype) for dtype in (torch.float32, half)]
    with patch.object(switch, "WANTED", False):
        yield from (_operator_trial(group, group, device) for group in _OPERATORS)
        yield from (work.trial(_title(work, name), name) for work in works for name in LAYOUTS)
    if device.type == "cuda" and find_spec("triton"):
        with patch.object(switch, "WANTED", True):
            yield _operator_trial("Triton's splat", "splat", device)
            yield works[1].trial(_title(works[1], TRITON), TRITON)


def _operator_trial(name: str, group: str, device: torch.device) -> Trial:
    """The operator on `device`, against its reference on the CPU."""

    def measure() -> tuple[float, None]:
        from viewaug.kernels.examples import examples

        (example,) = examples(group)
        return example._replace(operator=partial(_on, device, group)).error(gradients=True), None

    return attempt(f"{device}: {name}", measure, trust.GROUPS[group])


def _on(device: torch.device, group: str, *arguments: Any) -> torch.Tensor:
    moved = [each.to(device) if torch.is_tensor(each) else each for each in arguments]
    return _OPERATORS[group](*moved)  # type: ignore[operator]


def _title(work: Work, path: str) -> str:
    clips, _, frames, side, _ = work.shape
    dtype = str(work.dtype).removeprefix("torch.")
    return f"{work.device}: x3d_{work.size} {clips}x{frames}x{side}x{side}, {dtype}, {path}"


def _described(name: str, memory: int, device: torch.device) -> str:
    return f"{name}, {decimal(memory)}, {'with' if has_bfloat16(device) else 'no'} bfloat16"
