"""Cutting one of timm's networks into a stem and four stages, which compute what it does."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import torch
from timm.models import VisionTransformer
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.models.cell_layout import recorded_calls
from viewaug.models.framewise import (
    Fit,
    PatchStage,
    Stage,
    TokenStage,
    feature_map,
    to_frames,
)

STAGES = 4


@torch.no_grad()
def cut_into_stages(model: Any, fit: Fit) -> list[Stage]:
    """The stem starts with `fit`. The cut is tried against timm's own forward pass."""
    refusal = UserError(
        f"{model.pretrained_cfg['architecture']} cannot be cut into blocks, since its layers do "
        "not simply pass one feature map along. Set model.name to another family, such as "
        "resnet, convnext, efficientnet, mobilenetv3, regnet, deit, swin or the original vit."
    )
    clip = torch.randn(1, 3, 1, *fit.size)
    picture = fit(to_frames(clip))
    model.eval()
    try:
        expected = model.forward_features(picture)
    except (RuntimeError, AssertionError) as error:
        raise UserError(
            f"{model.pretrained_cfg['architecture']} does not take frames of {fit.size} pixels "
            f"({error}). Raise model.min_size."
        ) from error
    try:
        if isinstance(model, VisionTransformer):
            stages = _by_depth(model, fit)
            expected = expected[:, model.num_prefix_tokens :].mT
        else:
            nhwc = getattr(model, "output_fmt", None) == "NHWC"
            stages = _by_resolution(model, fit, picture, nhwc)
            expected = expected.movedim(-1, 1) if nhwc else expected
        found = feature_map(nn.Sequential(*stages)(clip))
        torch.testing.assert_close(found.flatten(2), expected.flatten(2), atol=1e-4, rtol=1e-4)
    except Exception as error:  # Layers that are chained wrongly can fail in any way.
        raise refusal from error
    return stages


def _by_resolution(model: Any, fit: Fit, picture: Tensor, nhwc: bool) -> list[Stage]:
    """A stage starts with a layer that shrinks the map, or where the stem ends."""
    owners = {layer: child for child in model.children() for layer in _layers(child)}
    with recorded_calls(owners) as calls:
        model.forward_features(picture)
    layers = [call.module for call in calls]
    grids = [call.made[1:3] if nhwc else call.made[2:] for call in calls]
    if any(len(grid) != 2 for grid in grids):
        raise ValueError("A layer gives no feature map.")
    if any(after[0] > before[0] or after[1] > before[1] for before, after in pairwise(grids)):
        raise ValueError("The map seems to grow, so the layers disagree on the order of its axes.")
    starts = [i for i in range(1, len(grids)) if grids[i] != grids[i - 1]][-STAGES:]
    if len(starts) < STAGES:  # A stem of patches has the resolution of the first stage.
        starts.append(sum(owners[layer] is owners[layers[0]] for layer in layers))
    stem, *rest = (layers[a:b] for a, b in pairwise(sorted({0, *starts, len(layers)})))
    return [Stage(part, nhwc) for part in ([fit, *stem], *rest)]


def _layers(module: nn.Module) -> Iterator[nn.Module]:
    """The module, or its members if it is a mere list of them."""
    if isinstance(module, nn.ModuleList) or type(module).forward is nn.Sequential.forward:
        for child in module.children():
            yield from _layers(child)
    else:
        yield module


def _by_depth(model: Any, fit: Fit) -> list[Stage]:
    """A plain transformer keeps one resolution, so a stage is a quarter of its blocks."""
    blocks = list(model.blocks)
    edges = sorted({len(blocks) * stage // STAGES for stage in range(STAGES + 1)})
    parts = [blocks[a:b] for a, b in pairwise(edges)]
    parts[-1].append(model.norm)
    return [PatchStage([fit, _Embedding(model)]), *map(TokenStage, parts)]


class _Embedding(nn.Module):
    """Pictures -> tokens (N, n + h * w, C), by what comes before a transformer's blocks."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        model.blocks = model.norm = nn.Identity()
        model.attn_pool = model.fc_norm = None  # Unused weights would stall distributed training.
        self.model = model

    def forward(self, pictures: Tensor) -> Tensor:
        return self.model.forward_features(pictures)

    def position(self) -> Tensor:
        """(C, 1, h, w)."""
        height, width = self.model.patch_embed.grid_size
        return (
            self.model.pos_embed[:, -height * width :].movedim(2, 0).unflatten(2, (height, width))
        )
