"""The z-buffer. A task is a whole frame, so no two workers write to one pixel."""

from typing import NamedTuple

import torch
from torch import Tensor

from viewaug.kernels.constants import NEAR_PLANE
from viewaug.kernels.cpu.language import Floats, Ints, ScratchFloats, compiled
from viewaug.kernels.cpu.launch import launch


class Shape(NamedTuple):
    height: int
    width: int
    layers: int


def forward(depth: Tensor, projection: Tensor, layers: int, gap: float) -> Tensor:
    """See `zbuffer_reference`."""
    frames, height, width = depth.shape
    if projection.shape != (frames, 3, 4):
        raise ValueError(f"{frames} frames need projections of ({frames}, 3, 4).")
    seen = torch.full((frames, height * width), -1, device=depth.device)
    shape, tensors = Shape(height, width, layers), (depth.contiguous(), projection.contiguous())
    launch(_forward, frames, shape, *tensors, gap, height * width, seen)
    return seen


@compiled
def _forward(
    start: int,
    stop: int,
    s: Shape,
    depth: Floats,
    projection: Floats,
    gap: float,
    nearest: ScratchFloats,
    seen: Ints,
) -> None:
    pixels = s.height * s.width
    for frame in range(start, stop):
        m, depths, owners = projection + 12 * frame, depth + pixels * frame, seen + pixels * frame
        for y in range(s.height):
            for x in range(s.width):
                source = y * s.width + x
                if not depths[source] > 0:
                    continue
                for layer in range(s.layers):
                    along = depths[source] + layer * gap
                    z = (m[8] * x + m[9] * y + m[10]) * along + m[11]
                    u = ((m[0] * x + m[1] * y + m[2]) * along + m[3]) / z + 0.5
                    v = ((m[4] * x + m[5] * y + m[6]) * along + m[7]) / z + 0.5
                    if z > NEAR_PLANE and 0 <= u < s.width and 0 <= v < s.height:
                        target = int(v) * s.width + int(u)
                        if owners[target] < 0 or z < nearest[target]:
                            nearest[target], owners[target] = z, source
