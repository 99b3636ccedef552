"""Action recognition that keeps working on cameras it was never trained on."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command starts fast and the layer needs no Lightning.
_HOMES = {
    "ArrayProduct": "viewaug.data.cache.product",
    "Method": "viewaug.methods.contract",
    "Run": "viewaug.jobs.run",
    "SparseDenseClassifier": "viewaug.methods.rgbd.classifier",
    "UserError": "viewaug.errors",
    "VirtualView": "viewaug.geometry.virtual_view",
    "Window": "viewaug.events.prediction",
    "adapt": "viewaug.jobs.adapt",
    "evaluate": "viewaug.jobs.api",
    "load": "viewaug.jobs.run",
    "onnx_inputs": "viewaug.jobs.exported",
    "read_video": "viewaug.video.tensor",
    "register_backbone": "viewaug.models.registry",
    "register_method": "viewaug.methods.registry",
    "rotate_view": "viewaug.geometry.rotate",
    "train": "viewaug.jobs.api",
    "watch": "viewaug.jobs.watch",
    "x3d": "viewaug.models.x3d",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'viewaug' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
