"""A picture of a clip, its depth, and its virtual views over a grid of angles."""

from pathlib import Path

import numpy as np
import torch
from matplotlib import colormaps
from torch import Tensor
from torch.utils.data import default_collate

from viewaug.data.dataset import TrainingClips
from viewaug.data.transforms import to_video
from viewaug.methods.network.sheet import Grid, write_sheet
from viewaug.models.cell_layout import CellLayout
from viewaug.models.motion import MEAN, STD
from viewaug.models.split import SplitNetwork

COLUMNS, PITCHES = 7, 5


@torch.no_grad()
def draw_sample(
    samples: TrainingClips, index: int, network: SplitNetwork, title: str, path: Path
) -> None:
    """Draw a sample of the first epoch, and the middle frame of its whole clip's views.

    A view of features is drawn as the same warp of the pixels.
    """
    batch = default_collate([samples[0, index], samples[0, (index + 1) % len(samples)]])
    video, depth = to_video(batch["frames"]), batch.get("depth")
    shown = np.linspace(0, video.shape[2] - 1, COLUMNS).round().astype(int).tolist()

    def painted(clip: Tensor) -> Tensor:
        return network.front(clip) * STD + MEAN

    rows = {"clip": list(video[0, :, shown].unbind(1))}
    if network.motion:
        rows["input"] = list(painted(video)[0, :, shown].unbind(1))
    grids = []
    if placement := network.placement:
        # The second clip is there to lend its depth to the shuffled control.
        scene = [t if t is None else t[:1] for t in placement.scene(video, depth, batch.get("K"))]
        if scene[0] is not None:
            rows["depth"] = list(_coloured(scene[0][0, shown]))
        view = placement.on_cells(CellLayout((1, 1), (0, 0))).view
        yaws = torch.linspace(*view.yaw, COLUMNS)
        pitches = torch.linspace(*view.pitch, PITCHES).unique().flip(0)
        clips = [
            [view.warp(video[:1], y, p, *scene) for y in yaws[:, None]] for p in pitches[:, None]
        ]
        angles = [f"yaw {y:.0f}°" for y in yaws], [f"pitch {p:.0f}°" for p in pitches]
        grids = [Grid("virtual views", _middles(clips), *angles)]
        if network.motion:
            inputs = _middles([list(map(painted, row)) for row in clips])
            grids.append(Grid("with their motion, as the network gets them", inputs, *angles))
    grids.insert(0, Grid(title, list(rows.values()), [f"frame {n}" for n in shown], list(rows)))

    write_sheet(grids, path)


def _middles(clips: list[list[Tensor]]) -> list[list[Tensor]]:
    """Rows of (1, 3, T, H, W) -> rows of (3, H, W)."""
    return [[clip[0, :, clip.shape[2] // 2] for clip in row] for row in clips]


def _coloured(depth: Tensor) -> Tensor:
    """(T, H, W) -> (T, 3, H, W): bright is near, black is missing."""
    nearness = np.ma.masked_less_equal(depth.numpy(), 0) ** -1
    nearness = (nearness - nearness.min()) / (np.ma.ptp(nearness) + 1e-9)
    return torch.from_numpy(colormaps["viridis"](nearness)[..., :3]).float().movedim(-1, 1)
