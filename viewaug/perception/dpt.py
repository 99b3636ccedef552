"""DPT (Ranftl et al., 2021) on a plain vision transformer, as MiDaS 3.0 was published."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, interpolate

from viewaug.perception.checkpoint import filled, read_weights
from viewaug.perception.int8 import noise, quantise
from viewaug.perception.layers import Patches, VitLayer
from viewaug.perception.placement import Placement

_RENAMES = {
    r"^dpt\.embeddings\.": "",
    r"^patch_embeddings\.projection": "patches",
    r"^dpt\.encoder\.layer": "layers",
    r"attention\.attention\.([qkv])\w+": r"self_attn.\1_proj",
    r"attention\.output\.dense": "self_attn.out_proj",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
    "layernorm_before": "layer_norm1",
    "layernorm_after": "layer_norm2",
    r"^neck\.reassemble_stage\.layers": "levels",
    r"^neck\.reassemble_stage\.readout_projects\.(\d)\.0": r"levels.\1.readout",
    r"^neck\.convs\.(\d)": r"levels.\1.narrow",
    r"^neck\.fusion_stage\.layers": "fusions",
    r"^head\.head": "head",
}

_AS_PUBLISHED = {
    "is_hybrid": False,
    "backbone_config": None,
    "readout_type": "project",
    "hidden_act": "gelu",
    "qkv_bias": True,
    "head_in_index": -1,
    "add_projection": False,
    "neck_ignore_stages": [],
    "use_batch_norm_in_fusion_residual": False,
    "use_bias_in_fusion_residual": None,
    "reassemble_factors": [4, 2, 1, 0.5],
    "patch_size": 16,
}


def is_as_published(config: dict[str, Any]) -> bool:
    """Transformers allows other backbones and necks too, and is left to run those."""
    usual = all(config.get(key, value) == value for key, value in _AS_PUBLISHED.items())
    return usual and config.get("model_type") == "dpt"


class _Level(nn.Module):
    """One layer's tokens, as maps of `factor` cells to a patch."""

    def __init__(self, width: int, channels: int, factor: float, fused: int) -> None:
        super().__init__()
        self.readout, self.projection = nn.Linear(2 * width, width), nn.Conv2d(width, channels, 1)
        self.resize: nn.Module = nn.Identity()
        if factor > 1:
            self.resize = nn.ConvTranspose2d(channels, channels, int(factor), int(factor))
        elif factor < 1:
            self.resize = nn.Conv2d(channels, channels, 3, round(1 / factor), 1)
        self.narrow = nn.Conv2d(channels, fused, 3, padding=1, bias=False)

    def forward(self, tokens: Tensor, cells: int) -> Tensor:
        patches = tokens[:, 1:]
        patches = gelu(self.readout(torch.cat([patches, tokens[:, :1].expand_as(patches)], 2)))
        maps = patches.unflatten(1, (cells, cells)).movedim(3, 1)
        return self.narrow(self.resize(self.projection(maps)))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.convolution1, self.convolution2 = (nn.Conv2d(width, width, 3, 1, 1) for _ in range(2))

    def forward(self, maps: Tensor) -> Tensor:
        return self.convolution2(self.convolution1(maps.relu()).relu_()).add_(maps)


class _Fusion(nn.Module):
    def __init__(self, width: int, first: bool) -> None:
        super().__init__()
        self.residual_layer1 = nn.Identity() if first else _Residual(width)
        self.residual_layer2, self.projection = _Residual(width), nn.Conv2d(width, width, 1)

    def forward(self, level: Tensor, coarser: Tensor | int) -> Tensor:
        """The projection gives the same before the enlargement as after, for a quarter the work."""
        return _doubled(
            self.projection(self.residual_layer2(self.residual_layer1(level) + coarser))
        )


class Dpt(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        width, fused = config["hidden_size"], config["fusion_hidden_size"]
        self.taps, self.cells = config["backbone_out_indices"], config["image_size"] // 16
        self.patches = Patches(16, width)
        self.cls_token = nn.Parameter(torch.empty(1, 1, width))
        self.position_embeddings = nn.Parameter(torch.empty(1, 1 + self.cells**2, width))
        shape = width, config["num_attention_heads"], config["intermediate_size"]
        self.layers = nn.ModuleList(
            VitLayer(*shape, "gelu", config["layer_norm_eps"]) for _ in range(max(self.taps) + 1)
        )
        levels = zip(config["neck_hidden_sizes"], config["reassemble_factors"], strict=True)
        self.levels = nn.ModuleList(_Level(width, *level, fused) for level in levels)
        self.fusions = nn.ModuleList(_Fusion(fused, n == 0) for n in range(len(self.levels)))
        self.head = nn.Sequential(
            nn.Conv2d(fused, fused // 2, 3, padding=1),
            nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
            nn.Conv2d(fused // 2, 32, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(32, 1, 1),
            nn.ReLU(),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        """Squares (B,3,S,S) from -1 to 1, to inverse depth (B,S,S)."""
        cells, maps = pixels.shape[-1] // 16, 0
        levels = zip(self.levels, self.encode(pixels), strict=True)
        for fusion, (level, tokens) in zip(self.fusions, reversed(list(levels)), strict=True):
            maps = fusion(level(tokens, cells), maps)
        return self.head(maps)[:, 0]

    def encode(self, pixels: Tensor) -> list[Tensor]:
        """The tokens (B,1+N,C) after each layer that the decoder reads."""
        first, grid = self.position_embeddings[:, :1], self.position_embeddings[:, 1:]
        grid = grid.unflatten(1, (self.cells, self.cells)).movedim(3, 1)
        places = interpolate(grid, pixels.shape[-1] // 16, mode="bilinear").flatten(2).mT
        first = (self.cls_token + first).expand(len(pixels), -1, -1)
        tokens, tapped = torch.cat([first, self.patches(pixels) + places], 1), []
        for number, layer in enumerate(self.layers):
            tokens = layer(tokens)
            tapped += [tokens] if number in self.taps else []
        return tapped


def load_dpt(name: str, config: dict[str, Any], option: str, placement: Placement) -> Dpt:
    model = filled(lambda: Dpt(config), read_weights(name, option, _RENAMES), name, option)
    if placement.int8:
        quantise(model.layers, lambda: model.encode(noise(1, 160) / 2), 1)
    placement.halve(model)
    return model.to(placement.device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def _doubled(maps: Tensor) -> Tensor:
    return interpolate(maps, scale_factor=2, mode="bilinear", align_corners=True)
