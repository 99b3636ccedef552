"""pytorchvideo's X3D: the benchmarks' peer, and the tests' reference. It imports no viewaug."""

from typing import Any

from pytorchvideo.models.x3d import create_x3d
from torch import nn

_OPTIONS: dict[str, dict[str, float]] = {
    "tiny": {"width_factor": 1.0, "depth_factor": 1.0, "head_dim_out": 512},
    "l": {"depth_factor": 5.0},
}


def stock_x3d(size: str, num_classes: int, dropout: float = 0.5) -> Any:
    """Without its softmax, and with a pool that fits any clip."""
    options = _OPTIONS.get(size, {})
    network = create_x3d(
        model_num_class=num_classes, dropout_rate=dropout, head_activation=None, **options
    )
    network.blocks[-1].pool.pool = nn.AdaptiveAvgPool3d(1)
    return network
