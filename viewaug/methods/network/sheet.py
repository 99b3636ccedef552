"""Labelled grids of pictures as one PNG file. Every training draws one, and a plot is slower."""

from pathlib import Path
from typing import NamedTuple

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

from viewaug.files import atomic

TILE, GAP, LINE, MARGIN = 104, 2, 22, 80
"""In pixels: a picture's width, the space between two, a line of text, and the rows' labels."""


class Grid(NamedTuple):
    title: str
    tiles: list[list[Tensor]]
    """Rows of (3, H, W) in [0, 1]."""
    columns: list[str]
    rows: list[str]


def write_sheet(grids: list[Grid], path: Path) -> None:
    """The grids stand one below another, and all their tiles have one size."""
    height, width = grids[0].tiles[0][0].shape[1:]
    size = TILE, max(round(TILE * height / width), 1)
    across, down = size[0] + GAP, max(size[1] + GAP, LINE)
    right = MARGIN + across * max(len(grid.columns) for grid in grids)
    heights = [2 * LINE + down * len(grid.rows) for grid in grids]
    sheet = Image.new("RGB", (right + LINE // 2, sum(heights) + LINE), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 12)

    def write(text: str, x: float, y: float, anchor: str = "mm") -> None:
        draw.text((x, y), text, "black", font, anchor)

    top = LINE // 2
    for grid, extent in zip(grids, heights, strict=True):
        write(grid.title, (MARGIN + right) / 2, top + LINE / 2)
        for column, label in enumerate(grid.columns):
            write(label, MARGIN + (column + 0.5) * across, top + 1.5 * LINE)
        for row, (label, tiles) in enumerate(zip(grid.rows, grid.tiles, strict=True)):
            y = top + 2 * LINE + row * down
            write(label, MARGIN - LINE / 4, y + size[1] / 2, "rm")
            for column, tile in enumerate(tiles):
                sheet.paste(_picture(tile, size), (MARGIN + column * across, y))
        top += extent
    with atomic(path) as draft:
        sheet.save(draft, compress_level=1)


def _picture(tile: Tensor, size: tuple[int, int]) -> Image.Image:
    """A small one shows its pixels."""
    picture = Image.fromarray((255 * tile.clamp(0, 1)).round().byte().movedim(0, -1).numpy())
    return picture.resize(size, Image.Resampling.BOX)
