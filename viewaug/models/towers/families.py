"""Transformers' VideoMAE, TimeSformer and V-JEPA 2, as towers. Each keeps only what sees video."""

from typing import Any

from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.models.towers.tower import Tower
from viewaug.models.towers.xclip import XClip


class VideoMae(Tower):
    architecture = "VideoMAEModel"

    def __init__(self, model: Any, preprocessor: dict[str, Any]) -> None:
        super().__init__(preprocessor)
        config = model.config
        self.frames, self.side = config.num_frames, config.image_size
        self.cells = self.side // config.patch_size
        self.stem, self.layers = model.embeddings, model.encoder.layer

    def embed(self, pixels: Tensor) -> Tensor:
        return self.stem(self.stretched(pixels), None)


class TimeSformer(Tower):
    """A class token comes first, and then each patch at every time."""

    architecture = "TimesformerModel"
    colours = (0.45,) * 3, (0.225,) * 3

    def __init__(self, model: Any, preprocessor: dict[str, Any]) -> None:
        super().__init__(preprocessor)
        config = model.config
        if config.attention_type == "space_only":
            raise UserError("A space_only TimeSformer sees no time. Choose another model.name.")
        self.frames, self.side = config.num_frames, config.image_size
        self.cells = self.side // config.patch_size
        self.stem, self.layers, self.norm = model.embeddings, model.encoder.layer, model.layernorm

    def embed(self, pixels: Tensor) -> Tensor:
        return self.stem(self.stretched(pixels))

    def through(self, layer: nn.Module, tokens: Tensor) -> Tensor:
        return layer(tokens)[0]

    def patches(self, tokens: Tensor) -> Tensor:
        return tokens[:, 1:].unflatten(1, (self.cells, self.cells, -1)).movedim(3, 1)

    def embedding(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens[:, 0])


class VJepa2(Tower):
    architecture = "VJEPA2Model"
    unused = "predictor."
    preprocessor = "video_preprocessor_config.json"
    most_frames = 16
    """It takes any number. The 64 of its pre-training would cost over four times as much."""

    def __init__(self, model: Any, preprocessor: dict[str, Any]) -> None:
        super().__init__(preprocessor)
        config, encoder = model.config, model.encoder
        self.frames, self.side = min(config.frames_per_clip, self.most_frames), config.crop_size
        self.cells = self.side // config.patch_size
        self.stem, self.layers, self.norm = encoder.embeddings, encoder.layer, encoder.layernorm

    def embed(self, pixels: Tensor) -> Tensor:
        return self.stem(self.stretched(pixels))

    def through(self, layer: nn.Module, tokens: Tensor) -> Tensor:
        return layer(tokens)[0]

    def embedding(self, tokens: Tensor) -> Tensor:
        return self.norm(tokens).mean(1)


FAMILIES: dict[str, type[Tower]] = {
    "xclip": XClip,
    "videomae": VideoMae,
    "timesformer": TimeSformer,
    "vjepa2": VJepa2,
}
"""By the `model_type` of a config.json."""
