"""What every family of video transformer offers: its layers one by one, and its patch tokens."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from viewaug.perception.hub import load_pretrained, published_json

OPTION = "model.name"
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Tower(nn.Module, ABC):
    """Tokens are (B, N, C), in the family's own order."""

    architecture: ClassVar[str]
    """Its class in transformers."""
    unused: ClassVar[str | None] = None
    """Weights with this in their names may be absent from a checkpoint."""
    preprocessor: ClassVar[str] = "preprocessor_config.json"
    colours: ClassVar[tuple[tuple[float, ...], tuple[float, ...]]] = IMAGENET
    """The mean and deviation of the family's published models, for a folder that states none."""

    frames: int
    side: int
    cells: int
    """Patches along a side."""
    layers: nn.ModuleList
    mean: Tensor
    deviation: Tensor

    def __init__(self, preprocessor: dict[str, Any]) -> None:
        super().__init__()
        for name, key, usual in zip(
            ("mean", "deviation"), ("mean", "std"), self.colours, strict=True
        ):
            values = torch.tensor(preprocessor.get(f"image_{key}", usual), device="cpu").view(
                -1, 1, 1
            )
            self.register_buffer(name, values, persistent=False)

    @classmethod
    def load(cls, name: str) -> Self:
        """Frozen, and in float32."""
        build: Any = cls
        return build(cls.whole_model(name), published_json(name, cls.preprocessor, OPTION)).eval()

    @classmethod
    def whole_model(cls, name: str) -> Any:
        """As transformers has it."""
        import transformers

        kind = getattr(transformers, cls.architecture)
        return load_pretrained(kind, name, OPTION, cls.unused).requires_grad_(False)

    def tokens(self, video: Tensor) -> Tensor:
        """uint8 RGB (B, T, side, side, 3), where T is `frames` or half of that, -> tokens."""
        return self.embed((video.movedim(-1, 2) / 255 - self.mean) / self.deviation).float()

    def run(self, tokens: Tensor, first: int, stop: int) -> Tensor:
        for layer in self.layers[first:stop]:
            tokens = self.through(layer, tokens)
        return tokens

    def stretched(self, series: Tensor) -> Tensor:
        """(B, T, ...) -> (B, frames, ...), by repeating."""
        return series[:, torch.arange(self.frames) * series.shape[1] // self.frames]

    @abstractmethod
    def embed(self, pixels: Tensor) -> Tensor:
        """Normalised (B, T, 3, side, side) -> the first layer's tokens."""

    def through(self, layer: nn.Module, tokens: Tensor) -> Tensor:
        return layer(tokens)

    def patches(self, tokens: Tensor) -> Tensor:
        """(B, steps, cells, cells, C). It is a view: writing to it changes `tokens`."""
        return tokens.unflatten(1, (-1, self.cells, self.cells))

    def moments(self, tokens: Tensor) -> Tensor:
        """One token (B, steps, C) for each step of time."""
        return self.patches(tokens).mean((2, 3))

    def embedding(self, tokens: Tensor) -> Tensor:
        """The last layer's tokens -> (B, D), which the model's own classifier would get."""
        return nn.functional.layer_norm(tokens.mean(1), tokens.shape[2:])
