"""From the `trainer` settings to the arguments of Lightning's Trainer."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins import Precision

from viewaug.config.training import TrainerSettings
from viewaug.devices import device_name, find_devices, has_bfloat16
from viewaug.errors import UserError, require
from viewaug.schema import arguments, plain

_LISTS = ("callbacks", "plugins", "logger")
_SHORT = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}


def trainer_options(
    settings: TrainerSettings, objects: Mapping[str, Any], cpu_gains: bool = False
) -> dict[str, Any]:
    """Each `_target_` is built. `objects` come from Python, and join or replace what is set.

    Nothing is left as `auto`: `devices` is a count on a CPU, and a list of numbers on GPUs.
    `cpu_gains` says whether bfloat16 would make this model faster on a CPU.
    """
    added = settings.model_extra or {}
    simple = {key: value for key, value in added.items() if _is_simple(value)}
    options = _built(plain(settings)) | arguments(Trainer, simple, "trainer")
    cpu_gains &= options.pop("cpu_bfloat16")
    joined = {key: _listed([options.get(key), objects.get(key)]) for key in _LISTS}
    options |= dict(objects) | joined
    devices = find_devices(settings.accelerator, settings.devices)
    kind = devices[0].type
    # A strategy that is given as an object may bring its own, and then allows no other.
    if isinstance(options["accelerator"], str) and isinstance(options["strategy"], str):
        options["accelerator"] = kind
    options["devices"] = [device.index for device in devices] if kind == "cuda" else len(devices)
    return options | {"precision": _precision(options, devices[0], cpu_gains)}


def describe(settings: TrainerSettings, options: dict[str, Any]) -> str:
    """Where and how a job with these `trainer_options` trains."""
    devices = find_devices(settings.accelerator, settings.devices)
    where, idle = f"the {device_name(devices[0])}", 0
    if devices[0].type == "cuda":
        where = ", ".join(f"{device} ({device_name(device)})" for device in devices)
        idle = torch.cuda.device_count() - len(devices)
    elif len(devices) > 1:
        where += f", in {len(devices)} processes"
    nodes = f" on each of {settings.num_nodes} nodes" if settings.num_nodes > 1 else ""
    rest = f" It leaves {idle} of the GPUs unused: see trainer.devices." if idle else ""
    return f"The job runs on {where}{nodes}, at precision {_in_effect(options)}.{rest}"


def _precision(options: dict[str, Any], device: torch.device, cpu_gains: bool) -> str:
    """Weights stay in float32. In half precision, most of an optimiser's steps round to nothing."""
    plugged = any(isinstance(plugin, Precision) for plugin in options["plugins"])
    precision = _SHORT.get(options["precision"], options["precision"])
    if precision == "auto":
        fast = (device.type == "cuda" or cpu_gains) and has_bfloat16(device) and not plugged
        precision = "bf16-mixed" if fast else "32-true"
    usable = ["32-true", "bf16-mixed", *["16-mixed"] * (device.type != "cpu")]
    used = _in_effect(options | {"precision": precision})
    wanted = f"auto, {' or '.join(usable)} on the {device_name(device)}"
    require(used in usable, "trainer.precision", wanted, used)
    return precision


def _in_effect(options: dict[str, Any]) -> str:
    plugged = (each.precision for each in options["plugins"] if isinstance(each, Precision))
    return next(plugged, options["precision"])


def _is_simple(value: object) -> bool:
    return not isinstance(value, dict | list)


def _built(value: Any) -> Any:
    if not isinstance(value, dict):
        return value if _is_simple(value) else list(map(_built, value))
    keys = {key: _built(item) for key, item in value.items()}
    if (target := keys.pop("_target_", None)) is None:
        return keys
    try:
        return resolve_name(target)(**keys)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UserError(f"The trainer's {target} cannot be made: {error}") from error


def _listed(given: Any) -> list[Any]:
    """One object, a list of them, or a mapping from names of the user's choice."""
    if isinstance(given, bool | None):
        return []
    if not isinstance(given, Mapping | list | tuple):
        return [given]
    items = given.values() if isinstance(given, Mapping) else given
    return [each for item in items for each in _listed(item)]
