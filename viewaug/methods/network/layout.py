"""Giving an X3D the memory layout that trains fastest on the user's GPU."""

from contextlib import suppress

import torch
from torch import nn

from viewaug.data.cache.store import Cache
from viewaug.devices import best_device, device_name
from viewaug.kernels.gpu import switch
from viewaug.kernels.trials import fastest
from viewaug.methods.network.settings import NetworkSettings
from viewaug.models.backbone import X3DBackbone
from viewaug.models.x3d_switch import set_layout
from viewaug.models.x3d_trials import Work
from viewaug.terminal import say
from viewaug.training.context import FitContext

_DTYPES = {"bf16-mixed": torch.bfloat16, "16-mixed": torch.float16}


class _NoneWorks(Exception):
    """Keeps a passing fault, such as a GPU that another job has filled, out of the cache."""


def tune_layout(network: nn.Module, settings: NetworkSettings, context: FitContext) -> None:
    """A deterministic run keeps the default, since its weights must not depend on a clock."""
    model, device = settings.backbone, best_device()
    wanted = isinstance(model, X3DBackbone) and model.fast and not settings.trainer.deterministic
    if wanted and device.type == "cuda":
        shape = settings.batch_size, 3, settings.clip.frames, *settings.clip.size
        dtype = _DTYPES.get(context.options["precision"], torch.float32)
        work = Work(model.name.removeprefix("x3d_"), shape, device, dtype)
        set_layout(network, best_layout(work, context.cache))


def best_layout(work: Work, cache: Cache) -> str:
    """It is timed once for each kind of GPU, PyTorch, network, batch and precision."""

    def measure() -> bytes:
        trials = [work.trial(layout, layout) for layout in work.layouts]
        torch.cuda.empty_cache()
        outcomes = (f"{t.name}, {t.fault or f'{t.seconds:.3f} s a step'}" for t in trials)
        say(f"Memory layouts on the {device_name(work.device)}: {'; '.join(outcomes)}.")
        if not (best := fastest(trials)):
            raise _NoneWorks
        return best.name.encode()

    software = str(torch.__version__), torch.backends.cudnn.version(), switch.WANTED
    key = device_name(work.device), software, work.size, work.shape, str(work.dtype)
    with suppress(_NoneWorks):
        return cache.once("layouts", key, measure).decode()
    return "planar"
