"""MiDaS: relative inverse depth from one picture."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from viewaug.perception.hub import load_pretrained, pinned, published_json
from viewaug.terminal import say

if TYPE_CHECKING:
    from viewaug.perception.placement import Placement

_OPTION = "depth.model"
_NEVER_RUN = "fusion_stage.layers.0.residual_layer1"  # Published checkpoints leave it out.


def midas_version(name: str) -> str:
    return pinned(name, _OPTION)


class Midas:
    """A DPT model of the MiDaS family. Threads may share one."""

    def __init__(self, name: str, size: int) -> None:
        from viewaug.perception.dpt import is_as_published, load_dpt
        from viewaug.perception.placement import Placement

        placement, self._size = Placement.fastest(), size
        config = published_json(name, "config.json", _OPTION)
        if is_as_published(config):
            network: Callable[[Any], Any] = load_dpt(name, config, _OPTION, placement)
        else:
            network = self._variant(name, placement)
        self._run = placement.shared(lambda squares: network(squares.movedim(3, 1) / 127.5 - 1))

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        """Uint8 RGB (H,W,3) to a square float32 map of all of it, in which larger is nearer.

        Small pictures are enlarged. The map's scale and shift mean nothing.
        """
        shrinking = min(picture.shape[:2]) > self._size
        method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
        return self._run(cv2.resize(picture, (self._size, self._size), interpolation=method))

    def _variant(self, name: str, placement: "Placement") -> Callable[[Any], Any]:
        from transformers import DPTForDepthEstimation

        model = load_pretrained(DPTForDepthEstimation, name, _OPTION, unused=_NEVER_RUN)
        config = model.config
        if config.is_hybrid or config.backbone_config is not None:
            self._size = (config if config.is_hybrid else config.backbone_config).image_size
            say(f"{name} runs at the size it was built for, {self._size} pixels")
        placement.halve(model.to(placement.device))
        return lambda pixels: model(pixels).predicted_depth
