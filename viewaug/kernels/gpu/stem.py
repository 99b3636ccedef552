"""X3D's first convolution in Triton, as a product of its weights and patches read in place."""

import triton.language as tl
from torch import Tensor

from viewaug.kernels.gpu import tiles
from viewaug.kernels.gpu.tiles import load, place, product
from viewaug.kernels.references import video_gradient

ROWS = 128


def forward(video: Tensor, weight: Tensor, stride: int) -> Tensor:
    """See `stem_reference`."""
    grid, sizes = _plan(video, weight, stride)
    y = video.new_empty(len(video), *video[0, 0, :, ::stride, ::stride].shape, len(weight))
    tiles.launch(_convolve, grid, video.movedim(1, -1), weight, y, *sizes, False)
    return y


def backward(
    grad: Tensor, video: Tensor, weight: Tensor, stride: int, wanted: list[bool]
) -> tuple[Tensor, Tensor]:
    """The gradients of `video` and `weight`, where wanted."""
    grad_video = video_gradient(grad, video, weight, stride) if wanted[0] else grad.new_empty(0)
    if not wanted[1]:
        return grad_video, grad.new_empty(0)
    grid, sizes = _plan(video, weight, stride)
    parts = weight.new_empty(len(video) * grid[1], *weight.shape)
    tiles.launch(_convolve, grid, video.movedim(1, -1), parts, grad, *sizes, True)
    return grad_video, parts.sum(0)


def _plan(
    video: Tensor, weight: Tensor, stride: int
) -> tuple[tuple[int, int, int], tuple[int, ...]]:
    outputs, colours, depth, tall, wide = weight.shape
    if (colours, depth, tall % 2, wide % 2) != (video.shape[1], 1, 1, 1):
        raise ValueError(f"Weights {tuple(weight.shape)} do not fit video {tuple(video.shape)}.")
    runs, run = tiles.runs_of(video[0, 0, :, ::stride, ::stride].numel(), ROWS, len(video))
    tile = ROWS, tiles.lanes_of(outputs), tiles.lanes_of(colours * tall * wide)
    sizes = run, *video.shape[2:], outputs, colours, tall, wide, stride, *tile
    return (1, runs, len(video)), sizes


@tiles.kernel
def _convolve(
    video: tl.tensor,
    weight: tl.tensor,
    y: tl.tensor,
    run: int,
    frames: int,
    height: int,
    width: int,
    OUTPUTS: tl.constexpr,
    COLOURS: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
    STRIDE: tl.constexpr,
    ROWS: tl.constexpr,
    LANES: tl.constexpr,
    PATCH: tl.constexpr,
    BACKWARD: tl.constexpr,
) -> None:
    """Write `y`; or if `BACKWARD`, read `y` as a gradient and write this run's of the weight."""
    TAPS: tl.constexpr = COLOURS * TALL * WIDE
    _, number, clip = place()
    tap, channel = tl.arange(0, PATCH)[None, :], tl.arange(0, LANES)[None, :]
    colour, down, across = tap // (TALL * WIDE), tap // WIDE % TALL, tap % WIDE
    taps = tl.arange(0, PATCH)[:, None]
    entry, exists = channel * TAPS + taps, (taps < TAPS) & (channel < OUTPUTS)
    if BACKWARD:
        filters = tl.zeros((PATCH, LANES), tl.float32)
    else:
        filters = load(weight + entry, exists).to(video.dtype.element_ty)
    out_height, out_width = tl.cdiv(height, STRIDE), tl.cdiv(width, STRIDE)
    positions = frames * out_height * out_width
    video, y = video + clip * frames * height * width * COLOURS, y + clip * positions * OUTPUTS
    for tile in range(number * run, (number + 1) * run):
        position = tile * ROWS + tl.arange(0, ROWS)[:, None]
        line = position // out_width
        row = line % out_height * STRIDE + down - TALL // 2
        column = position % out_width * STRIDE + across - WIDE // 2
        seen = (position < positions) & (tap < TAPS) & (row >= 0) & (row < height)
        seen &= (column >= 0) & (column < width)
        at = ((line // out_height * height + row) * width + column) * COLOURS + colour
        patches = tl.load(video + at, seen, 0.0)
        out, inside = position * OUTPUTS + channel, (position < positions) & (channel < OUTPUTS)
        if BACKWARD:
            filters = product(tl.trans(patches), tl.load(y + out, inside, 0.0), filters)
        else:
            tl.store(y + out, product(patches, filters), inside)
    if BACKWARD:
        tl.store(weight + tiles.part_number() * OUTPUTS * TAPS + entry, filters, exists)
