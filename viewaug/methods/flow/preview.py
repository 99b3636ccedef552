"""A picture of the flow that was found in a clip's first window."""

from pathlib import Path

import numpy as np
from matplotlib.colors import hsv_to_rgb
from matplotlib.figure import Figure

from viewaug.data.sampling import spread
from viewaug.files import atomic

COLUMNS = 8


def draw_flow(fields: np.ndarray, seconds: float, title: str, path: Path) -> None:
    """Of fields (T, cells, cells, 2), the hue shows the direction and its strength the speed."""
    figure = Figure((1.4 * COLUMNS + 0.5, 2.1), layout="constrained")
    panels = figure.subplots(1, COLUMNS)
    x, y = np.moveaxis(fields.astype(float), -1, 0)
    speeds = np.hypot(x, y)
    shades = np.arctan2(y, x) / (2 * np.pi) % 1, speeds / speeds.max(initial=0.1), np.ones_like(x)
    pictures = hsv_to_rgb(np.stack(shades, -1))
    for axes, number in zip(panels, spread(0, len(fields), COLUMNS), strict=True):
        axes.set(xticks=[], yticks=[])
        if len(fields):
            axes.imshow(pictures[number])
            axes.set_xlabel(f"{seconds * number / (len(fields) + 1):.2f} s")
    panels[0].set_ylabel("flow")
    figure.suptitle(title, parse_math=False)
    with atomic(path) as draft:
        figure.savefig(draft, dpi=100)
