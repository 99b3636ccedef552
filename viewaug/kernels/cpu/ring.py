"""How depthwise convolutions divide their work.

A task is a band of rows in one frame. A worker walks through a band's frames in order and keeps
the ones under the kernel in a ring of zero-padded planes, so each is fetched and activated once.
Positions and taps are tables of offsets into the ring, which makes one loop serve every shape.
The ring is (vectors of channels, frames, rows, columns, `LANES`), and one vector of channels is
finished before the next is begun, so that its taps stay in the first-level cache.
"""

import functools
from typing import NamedTuple

from torch import Size

from viewaug.kernels.cpu.language import Floats, compiled, inlined
from viewaug.kernels.cpu.matmul import padded
from viewaug.kernels.cpu.vectors import LANES, spread, store
from viewaug.kernels.shapes import require_depthwise

_CACHE_FLOATS = 160 * 1024  # What should stay in a core's second-level cache.


class Shape(NamedTuple):
    frames: int
    height: int
    width: int
    channels: int
    out_height: int
    out_width: int
    kernel_frames: int
    kernel_height: int
    kernel_width: int
    stride: int
    band: int  # output rows in a task
    line: int  # floats in a row of the ring, for one vector of channels
    plane: int  # floats in a frame of it
    block: int  # floats in all its frames


@functools.lru_cache(maxsize=256)
def plan(x: Size, weight: Size, stride: int, ring_stride: int) -> tuple[Shape, int, int]:
    """The shape, tasks and taps. The ring holds the input (`ring_stride`) or the output (1)."""
    clips, frames, height, width, channels = x
    require_depthwise(weight, channels, stride)
    depth, tall, wide = weight[2:]
    rows, columns = (height - 1) // stride + 1, (width - 1) // stride + 1
    line = (columns * ring_stride + wide - 1) * LANES
    across = line * padded(channels) // LANES
    # Beside the ring, a row of output has rows of input, of their gradient, and of the next task.
    per_row = depth * ring_stride * across + 4 * stride * width * channels
    fitting = max(2, (_CACHE_FLOATS - depth * (tall - 1) * across) // per_row)
    bands = (rows - 1) // fitting + 1
    band = (rows - 1) // bands + 1
    plane = ((band - 1) * ring_stride + tall) * line
    sizes = frames, height, width, channels, rows, columns, depth, tall, wide
    shape = Shape(*sizes, stride, band, line, plane, depth * plane)
    return shape, clips * bands * frames, depth * tall * wide


@inlined
def ring_length(s: Shape) -> int:
    return s.block * padded(s.channels) // LANES


@inlined
def ring_steps(s: Shape) -> tuple[int, int]:
    """For staging a row into the ring."""
    return LANES, s.block // LANES


@compiled
def clear_line(line: Floats, s: Shape) -> None:
    """A row of the ring that lies outside the picture."""
    for block in range(0, ring_length(s), s.block):
        for at in range(block, block + s.line, LANES):
            store(line + at, spread(0))


@inlined
def band_of(task: int, s: Shape) -> tuple[int, int, int, int]:
    """A task's clip and frame, and its first and number of output rows."""
    bands = (s.out_height - 1) // s.band + 1
    top = task // s.frames % bands * s.band
    return task // (s.frames * bands), task % s.frames, top, min(s.band, s.out_height - top)


@inlined
def new_frames(frame: int, fresh: bool, s: Shape) -> range:
    """The frames that must enter the ring before `frame` is computed."""
    reach = s.kernel_frames // 2
    first = max(0, frame - reach) if fresh or frame == 0 else frame + reach
    return range(first, min(s.frames, frame + reach + 1))
