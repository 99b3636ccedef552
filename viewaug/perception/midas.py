"""MiDaS: relative inverse depth from one picture."""

import threading

import cv2
import numpy as np

from viewaug.perception.hub import fastest_placement, load_pretrained, pinned
from viewaug.terminal import say

_OPTION = "depth.model"
_NEVER_RUN = "fusion_stage.layers.0.residual_layer1"  # Published checkpoints leave it out.


def midas_version(name: str) -> str:
    return pinned(name, _OPTION)


class Midas:
    """A DPT model of the MiDaS family. Threads may share one."""

    def __init__(self, name: str, size: int) -> None:
        import torch
        from transformers import DPTForDepthEstimation

        model = load_pretrained(DPTForDepthEstimation, name, _OPTION, unused=_NEVER_RUN)
        config = model.config
        if config.is_hybrid or config.backbone_config is not None:
            size = config.image_size if config.is_hybrid else config.backbone_config.image_size
            say(f"{name} runs at the size it was built for, {size} pixels")
        self._size = size
        self._device, self._dtype = fastest_placement()
        self._model = model.to(self._device, self._dtype, memory_format=torch.channels_last)
        self._lock = threading.Lock()

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Uint8 RGB (H,W,3) to a square float32 map of all of it, in which larger is nearer.

        Small pictures are enlarged. The map's scale and shift mean nothing.
        """
        import torch

        shrinking = min(picture.shape[:2]) > self._size
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        square = cv2.resize(picture, (self._size, self._size), interpolation=method)
        pixels = torch.from_numpy(square).permute(2, 0, 1)[None] / 127.5 - 1
        with self._lock, torch.inference_mode():
            disparity = self._model(pixels.to(self._device, self._dtype)).predicted_depth
        return disparity[0].float().cpu().numpy()
