"""Torchvision's Faster R-CNN, as a module from pictures to people."""

import pickle
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops import FrozenBatchNorm2d

from viewaug.errors import UserError
from viewaug.perception.hub import fetch


class FasterRcnn(nn.Module):
    """Torchvision's `fasterrcnn_resnet50_fpn`, as it is built for COCO's weights."""

    person = 1

    def __init__(self, weights: str | None, option: str, short_side: int) -> None:
        super().__init__()
        published = detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1
        remedy = f"Set {option} to a copy of {published.url}, or use crop.detector=detr."
        checksum = Path(published.url).stem.rpartition("-")[2]
        instead = f"Or set {option} to that file, or use crop.detector=detr."
        path = weights or fetch(published.url, checksum, instead)
        try:
            state = torch.load(path, "cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
            raise UserError(f"Cannot read {path}. {remedy}") from error

        backbone = resnet_fpn_backbone(
            backbone_name="resnet50",
            weights=None,
            norm_layer=lambda channels: FrozenBatchNorm2d(channels, eps=0.0),
        )
        self.model = detection.FasterRCNN(
            backbone,
            len(published.meta["categories"]),
            min_size=short_side,
            rpn_post_nms_top_n_test=100,  # People are few and large; the default is 1,000.
        )
        try:
            self.model.load_state_dict(state)
        except (RuntimeError, TypeError) as error:
            raise UserError(f"{path} is not fasterrcnn_resnet50_fpn. {remedy}") from error

        self.model.to(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """Uint8 RGB (B,H,W,3) to each one's people (N,5), as a `Detector` gives them."""
        height, width = pictures.shape[1:3]
        size = torch.tensor([width, height] * 2, device=pictures.device)
        return [
            torch.column_stack([each["boxes"] / size, each["scores"]])[
                each["labels"] == self.person
            ]
            for each in self.model(list(pictures.movedim(3, 1) / 255))
        ]
