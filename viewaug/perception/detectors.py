"""Person detectors trained on COCO: torchvision's Faster R-CNN, and DETR."""

import functools
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from viewaug.errors import UserError
from viewaug.perception.hub import pinned

DETECTION_SIDE = 480
"""The short side of the picture that a detector sees."""

_OPTION = "crop.weights"
DETR = "facebook/detr-resnet-50"
_LEAST_SCORE = 0.05


class Detector(Protocol):
    def __call__(self, frame: np.ndarray, side: int = ...) -> np.ndarray:
        """Uint8 RGB (H,W,3), seen with this short `side`, to the people in it.

        They are float32 (N,5): left, top, right, bottom as shares of the frame; and a score.
        """


def detector_version(kind: str, weights: str | None) -> str:
    """A file, a folder or a published version, which tells one set of weights from another."""
    if kind == "detr":
        return pinned(weights or DETR, _OPTION)
    if weights and not Path(weights).is_file():
        raise UserError(f"{_OPTION} is {weights}, which is not a file. Check the path.")
    return weights or "COCO_V1"


@functools.lru_cache(maxsize=1)
def load_detector(kind: str, weights: str | None) -> Detector:
    """A detector that threads may share."""
    from viewaug.perception.placement import Placement

    placement = Placement.fastest()
    if kind == "detr":
        from viewaug.perception.detr import load_detr

        run = placement.shared(load_detr(weights or DETR, _OPTION, placement))
    else:
        from viewaug.perception.faster_rcnn import FasterRcnn

        model = FasterRcnn(weights, _OPTION, DETECTION_SIDE)
        run = placement.shared(model.eval().to(placement.device))

    def detect(frame: np.ndarray, side: int = DETECTION_SIDE) -> np.ndarray:
        height, width = frame.shape[:2]
        scale = min(side / min(height, width), 3 * side / max(height, width))
        size = max(1, int(width * scale)), max(1, int(height * scale))
        found = run(cv2.resize(frame, size)).clip(0, 1)
        return found[(found[:, 4] >= _LEAST_SCORE) & (found[:, 2:4] > found[:, :2]).all(axis=1)]

    return detect
