"""X-CLIP's video side (Ni et al., 2022), which loads without transformers as it is the default."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from viewaug.models.towers.tower import OPTION, Tower
from viewaug.perception.checkpoint import filled, read_weights
from viewaug.perception.hub import published_json
from viewaug.perception.layers import Attention, Patches, VitLayer

_RENAMES = {
    r"^vision_model\.(encoder\.|embeddings\.)?": "",
    r"^position_embedding\.weight": "places",
    r"^mit\.position_embedding": "times",
    r"^mit\.encoder\.layers": "integration",
}

_VISION = {
    **{"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12},
    **{"mit_hidden_size": 512, "mit_intermediate_size": 2048, "mit_num_attention_heads": 8},
    **{"num_hidden_layers": 12, "mit_num_hidden_layers": 1, "hidden_act": "quick_gelu"},
    **{"image_size": 224, "patch_size": 32, "num_frames": 8, "layer_norm_eps": 1e-5},
}
"""Transformers' defaults, which some of its versions leave out of a config.json."""


class _CrossFrameLayer(VitLayer):
    def __init__(self, width: int, heads: int, hidden: int, activation: str, eps: float) -> None:
        super().__init__(width, heads, hidden, activation, eps)
        self.message_fc, self.message_ln = nn.Linear(width, width), nn.LayerNorm(width, eps)
        self.message_attn = Attention(width, heads)

    def forward(self, frames: Tensor) -> Tensor:
        """Tokens (B,T,N,C), of which each frame's first is its class token."""
        messages = self.message_fc(frames[:, :, 0])
        messages = messages + self.message_attn.among(self.message_ln(messages))
        heard = self.layer_norm1(torch.cat([frames, messages[:, :, None]], 2)).flatten(0, 1)
        frames = frames + self.self_attn.among(heard)[:, :-1].unflatten(0, frames.shape[:2])
        return frames + self.mlp(self.layer_norm2(frames))


class XClip(Tower):
    """Frames pass side by side, and exchange one message in each layer, so any number will do."""

    architecture = "XCLIPModel"

    def __init__(self, config: dict[str, Any], preprocessor: dict[str, Any]) -> None:
        super().__init__(preprocessor)
        vision = _VISION | config.get("vision_config", {})
        self.frames, self.side = vision["num_frames"], vision["image_size"]
        self.cells = self.side // vision["patch_size"]
        width, eps = vision["hidden_size"], vision["layer_norm_eps"]

        def stack(layer: type[VitLayer], prefix: str) -> nn.ModuleList:
            keys = "hidden_size", "num_attention_heads", "intermediate_size", "num_hidden_layers"
            width, heads, hidden, depth = (vision[prefix + key] for key in keys)
            activation = vision["hidden_act"]
            return nn.ModuleList(layer(width, heads, hidden, activation, eps) for _ in range(depth))

        self.patch_embedding = Patches(vision["patch_size"], width, bias=False)
        self.class_embedding = nn.Parameter(torch.empty(width))
        self.places = nn.Parameter(torch.empty(1 + self.cells**2, width))
        self.pre_layernorm, self.post_layernorm = nn.LayerNorm(width, eps), nn.LayerNorm(width, eps)
        self.layers = stack(_CrossFrameLayer, "")
        self.visual_projection = nn.Linear(width, config.get("projection_dim", 512), bias=False)
        self.times = nn.Parameter(torch.empty(1, self.frames, vision["mit_hidden_size"]))
        self.integration = nn.Sequential(*stack(VitLayer, "mit_"))

    @classmethod
    def load(cls, name: str) -> Self:
        config, preprocessor = (
            published_json(name, file, OPTION) for file in ("config.json", cls.preprocessor)
        )
        weights = read_weights(name, OPTION, _RENAMES)
        return filled(lambda: cls(config, preprocessor), weights, name, OPTION)

    def embed(self, pixels: Tensor) -> Tensor:
        patches = self.patch_embedding(pixels.flatten(0, 1))
        tokens = torch.cat([self.class_embedding.expand(patches.shape[0], 1, -1), patches], 1)
        return self.pre_layernorm(tokens + self.places).unflatten(0, pixels.shape[:2]).flatten(1, 2)

    def through(self, layer: nn.Module, tokens: Tensor) -> Tensor:
        return layer(self._by_frame(tokens)).flatten(1, 2)

    def patches(self, tokens: Tensor) -> Tensor:
        return self._by_frame(tokens)[:, :, 1:].unflatten(2, (self.cells, self.cells))

    def moments(self, tokens: Tensor) -> Tensor:
        return self._by_frame(tokens)[:, :, 0]

    def embedding(self, tokens: Tensor) -> Tensor:
        frames = self.stretched(self.visual_projection(self.post_layernorm(self.moments(tokens))))
        return (frames + self.integration(frames + self.times)).mean(1)

    def _by_frame(self, tokens: Tensor) -> Tensor:
        return tokens.unflatten(1, (-1, 1 + self.cells**2))
