"""How much each projected point gives to each cell: its footprint, less what hides it."""

import torch
from torch import Tensor

REACH = 2
"""The largest footprint radius, in cells. It closes surfaces magnified up to four times."""
THICKNESS = 0.1
"""Points within about this relative distance behind a cell's nearest one share its surface."""
GRAZE = 0.1
"""A point that covers less of a cell than this does not define the cell's nearest surface."""


def footprints(position: Tensor) -> tuple[Tensor, Tensor]:
    """Spread each point over nearby cells, with a tent as wide as the gap to its neighbours.

    Args:
        position: (F, h, w, 2), the (x, y) at which each cell of the grid lands, in cells.

    Returns:
        Flat cell indices and their weights, both (F, h * w, 16). Weights outside the grid are 0.
    """
    columns, across = _tent(position[..., 0], axis=2)
    rows, down = _tent(position[..., 1], axis=1)
    cells = rows[..., :, None] * position.shape[2] + columns[..., None, :]
    weights = down[..., :, None] * across[..., None, :]
    return cells.flatten(3).flatten(1, 2), weights.flatten(3).flatten(1, 2)


def _tent(position: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    """Along one axis: (F, h, w) -> indices and weights, both (F, h, w, 2 * REACH)."""
    size = position.shape[axis]
    radius = _spacing(position, axis).clamp(1, REACH)[..., None]
    position = position.clamp(-2 * REACH, size + 2 * REACH)[..., None]
    index = position.detach().floor() + torch.arange(1 - REACH, 1 + REACH, device=position.device)
    weight = (1 - (index - position).abs() / radius).relu() * ((index >= 0) & (index < size))
    return index.long().clamp(0, size - 1), weight


def _spacing(position: Tensor, axis: int) -> Tensor:
    """The gap to the closer neighbour; the other may lie across a tear in the surface."""
    if position.shape[axis] == 1:
        return torch.ones_like(position)
    gaps = position.diff(dim=axis).abs()
    before = torch.cat([gaps.narrow(axis, 0, 1), gaps], axis)
    after = torch.cat([gaps, gaps.narrow(axis, -1, 1)], axis)
    return torch.minimum(before, after)


def composite(cells: Tensor, weights: Tensor, log_depth: Tensor) -> tuple[Tensor, Tensor]:
    """Fill each cell from its nearest surface, and what is left from the points behind.

    Only ratios of depth count and no weight exceeds 1, so no scale of depth can overflow.

    Args:
        cells: (F, P, K), from `footprints`.
        weights: (F, P, K).
        log_depth: (F, P), in the new camera.

    Returns:
        The visible weights (F, P, K), and their sum in each cell (F, P), at most 1.
    """
    index = cells.flatten(1)

    def summed(per_tap: Tensor) -> Tensor:
        return torch.zeros_like(log_depth).scatter_add(1, index, per_tap.flatten(1))

    def looked_up(per_cell: Tensor) -> Tensor:
        return per_cell.gather(1, index).view_as(weights)

    distance = log_depth[..., None] / THICKNESS
    claim = distance + (GRAZE / weights.clamp_min(1e-6) - 1).relu()
    nearest = torch.zeros_like(log_depth).scatter_reduce(
        1, index, claim.flatten(1), "amin", include_self=False
    )
    front = weights * (-(distance - looked_up(nearest)).clamp(0, 6).square()).exp()
    back = weights - front

    front_total, back_total = summed(front), summed(back)
    front_share = 1 / front_total.clamp_min(1)
    back_share = (1 - front_total).relu() / back_total.clamp_min(1)
    visible = front * looked_up(front_share) + back * looked_up(back_share)
    return visible, front_total * front_share + back_total * back_share
