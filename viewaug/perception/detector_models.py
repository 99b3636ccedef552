"""The two detector networks, as modules from pixels to people."""

import pickle

import torch
from torch import Tensor, nn
from torchvision.models import detection
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone
from torchvision.ops import FrozenBatchNorm2d, box_convert
from torchvision.transforms.functional import normalize

from viewaug.errors import UserError
from viewaug.perception.hub import load_pretrained


class Detr(nn.Module):
    def __init__(self, name: str, option: str) -> None:
        from transformers import DetrForObjectDetection

        super().__init__()
        self.model = load_pretrained(DetrForObjectDetection, name, option)
        numbers = {label.lower(): number for number, label in self.model.config.id2label.items()}
        if "person" not in numbers:
            raise UserError(f"{name} has no class called person. Set {option} to one that has.")
        self.person = numbers["person"]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """RGB (1,3,H,W) from 0 to 1, to boxes (N,4) as shares of the frame and scores (N,)."""
        output = self.model(normalize(pixels, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
        boxes = box_convert(output.pred_boxes[0].float(), "cxcywh", "xyxy")
        return boxes, output.logits[0].float().softmax(-1)[:, self.person]


class FasterRcnn(nn.Module):
    """Torchvision's `fasterrcnn_resnet50_fpn`, as it is built for COCO's weights."""

    person = 1

    def __init__(self, weights: str | None, option: str, short_side: int) -> None:
        super().__init__()
        published = detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1
        remedy = (
            f"Download {published.url} on any machine and set {option} to that file, "
            "or use crop.detector=detr."
        )
        try:
            if weights:
                state = torch.load(weights, "cpu", weights_only=True)
            else:
                state = published.get_state_dict(check_hash=True, weights_only=True)
        except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError) as error:
            cause = f"read {weights}" if weights else f"download Faster R-CNN's weights ({error})"
            raise UserError(f"Cannot {cause}. {remedy}") from error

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
            raise UserError(f"{weights} is not fasterrcnn_resnet50_fpn. {remedy}") from error

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        (found,) = self.model(list(pixels))
        people = found["labels"] == self.person
        height, width = pixels.shape[-2:]
        boxes = found["boxes"] / pixels.new_tensor([width, height] * 2)
        return boxes[people], found["scores"][people]
