"""A backbone split at a block, with the virtual view between its two parts."""

import torch
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.geometry.pivot import subject_pivot
from viewaug.geometry.virtual_view import VirtualView

MEAN, STD = 0.45, 0.225
"""The colour statistics that X3D's Kinetics weights expect."""


class SplitNetwork(nn.Module):
    """Classifies clips, and in training their virtual views too, through one shared tail.

    Args:
        backbone: Has `blocks`, of which the last gives logits.
        view: Without one, this is the backbone on colours in [0, 1].
        block: The view follows `blocks[block]`.
    """

    def __init__(self, backbone: nn.Module, view: VirtualView | None = None, block: int = 0):
        super().__init__()
        self.blocks = backbone.get_submodule("blocks")
        last = len(list(self.blocks.children())) - 2
        if not (isinstance(block, int) and 0 <= block <= last):
            raise UserError(f"block must be from 0 (the stem) to {last}, not {block!r}.")
        self.view = view if view is not None and view.rotates else None
        self.block = block

    def forward(
        self, video: Tensor, depth: Tensor | None = None, K: Tensor | None = None
    ) -> Tensor:
        """Video (B, 3, T, H, W) in [0, 1] -> logits (B, classes).

        In training with a view, depth (B, T, H, W) and K (B, 3, 3) are needed, and the logits of
        each virtual view follow the real ones: ((1 + views) * B, classes).
        """
        features = (video - MEAN) / STD
        for index, block in enumerate(self.blocks.children()):
            features = block(features)
            if index == self.block and self.training and self.view is not None:
                pivot = None if depth is None or K is None else subject_pivot(depth, K, video)
                features = torch.cat([features, self.view(features, depth, K, pivot)])
        return features
