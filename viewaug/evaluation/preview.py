"""A picture of a clip, its depth, and its virtual views over a grid of angles."""

from pathlib import Path

import numpy as np
import torch
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor

from viewaug.data.dataset import Sample
from viewaug.data.transforms import to_video
from viewaug.files import atomic
from viewaug.geometry.pivot import subject_pivot
from viewaug.geometry.rotate import rotate_view
from viewaug.geometry.virtual_view import VirtualView

COLUMNS, PITCHES = 7, 5


def draw_views(sample: Sample, view: VirtualView, title: str, path: Path) -> None:
    """Warp the pixels of the middle frame as training warps its features."""
    video, depth, K = to_video(sample["frames"][None]), sample["depth"][None], sample["K"][None]
    pivot = subject_pivot(depth, K, video)
    middle = slice(depth.shape[1] // 2, depth.shape[1] // 2 + 1)
    yaws = torch.linspace(*view.yaw, COLUMNS)
    pitches = torch.linspace(*view.pitch, PITCHES).unique().flip(0)
    views = [
        [
            rotate_view(video[:, :, middle], depth[:, middle], K, yaw, pitch, pivot)[0][0, :, 0]
            for yaw in yaws[:, None]
        ]
        for pitch in pitches[:, None]
    ]
    shown = np.linspace(0, depth.shape[1] - 1, COLUMNS).round().astype(int).tolist()
    inputs = [list(video[0, :, shown].unbind(1)), list(_coloured(depth[0, shown]))]

    cell = 1.3 * depth.shape[2] / depth.shape[3]
    figure = Figure((1.3 * COLUMNS + 1, cell * (2 + len(views)) + 1.4), layout="constrained")
    top, bottom = figure.subplots(2, height_ratios=[2, len(views)])
    _mosaic(top, inputs, [f"frame {index}" for index in shown], ["clip", "depth"])
    _mosaic(bottom, views, [f"yaw {y:.0f}°" for y in yaws], [f"pitch {p:.0f}°" for p in pitches])
    figure.suptitle(title, parse_math=False)
    with atomic(path) as draft:
        figure.savefig(draft, dpi=80, bbox_inches="tight")


def _coloured(depth: Tensor) -> Tensor:
    """(T, H, W) -> (T, 3, H, W): bright is near, black is missing."""
    nearness = np.ma.masked_less_equal(depth.numpy(), 0) ** -1
    nearness = (nearness - nearness.min()) / (np.ma.ptp(nearness) + 1e-9)
    return torch.from_numpy(colormaps["viridis"](nearness)[..., :3]).float().movedim(-1, 1)


def _mosaic(axes: Axes, tiles: list[list[Tensor]], columns: list[str], rows: list[str]) -> None:
    """Show rows of (3, H, W) tiles as one image, labelled along its edges."""
    height, width = tiles[0][0].shape[1:]
    picture = torch.cat([torch.cat(row, 2) for row in tiles], 1)
    axes.imshow(picture.movedim(0, -1).clamp(0, 1).numpy())
    axes.set_xticks((np.arange(len(columns)) + 0.5) * width, columns)
    axes.set_yticks((np.arange(len(rows)) + 0.5) * height, rows)
    axes.vlines(np.arange(1, len(columns)) * width - 0.5, -0.5, len(picture[0]) - 0.5, "white")
    axes.hlines(np.arange(1, len(rows)) * height - 0.5, -0.5, picture.shape[2] - 0.5, "white")
    axes.tick_params(length=0)
