"""A backbone split at a block, with the virtual view between its two parts."""

import torch
from torch import Tensor, nn

from viewaug.errors import require, require_between
from viewaug.geometry.pivot import subject_pivot
from viewaug.geometry.virtual_view import VirtualView
from viewaug.models.motion import EmphasiseMotion, Normalise


class SplitNetwork(nn.Module):
    """Classifies clips, and in training their virtual views too, through one shared tail.

    Args:
        backbone: Has `blocks`, of which the last gives logits.
        view: Without one, this is the backbone on colours in [0, 1].
        block: The view follows `blocks[block]`.
        motion: How far the still picture is faded in favour of motion. 0 is plain colour.
    """

    def __init__(
        self,
        backbone: nn.Module,
        view: VirtualView | None = None,
        block: int = 0,
        motion: float = 0.0,
    ) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(backbone.get_submodule("blocks").children())
        last = len(self.blocks) - 2
        require(block in range(last + 1), "block", f"from 0 (the stem) to {last}", block)
        require_between("robust.motion", motion, 0, 1)
        self.front = EmphasiseMotion(still=1 - motion) if motion else Normalise()
        self.view = view if view is not None and view.rotates else None
        self.block = block
        self.motion = motion

    def forward(
        self, video: Tensor, depth: Tensor | None = None, K: Tensor | None = None
    ) -> Tensor:
        """Video (B, 3, T, H, W) in [0, 1] -> logits (B, classes).

        In training with a view, depth (B, T, H, W) and K (B, 3, 3) are needed, and the logits of
        each virtual view follow the real ones: ((1 + views) * B, classes).
        """
        return self.classify(self.features(video, depth, K))

    def features(
        self, video: Tensor, depth: Tensor | None = None, K: Tensor | None = None
    ) -> Tensor:
        """As `forward`, but stopping before the head: (B, C, T, h, w)."""
        features = self.front(video)
        for index, block in enumerate(self.blocks[:-1]):
            features = block(features)
            if index == self.block and self.training and self.view is not None:
                pivot = None if depth is None or K is None else subject_pivot(depth, K, video)
                features = torch.cat([features, self.view(features, depth, K, pivot)])
        return features

    def classify(self, features: Tensor) -> Tensor:
        return self.blocks[-1](features)
