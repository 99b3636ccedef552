"""DETR (Carion et al., 2020) as it was published: a ResNet, an encoder and a decoder."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.perception.checkpoint import filled, read_weights
from viewaug.perception.hub import lacking, load_pretrained, published_json
from viewaug.perception.layers import Attention, Mlp
from viewaug.perception.placement import Placement
from viewaug.perception.resnet import Int8ResNet, ResNet, normalised

_Network = Callable[[Tensor], tuple[Tensor, Tensor]]

_RENAMES = {
    r"^model\.": "",
    r"^backbone\.(conv_encoder\.)?model\.": "",
    # Transformers' own ResNet, to torchvision's names.
    r"^embedder\.embedder\.": "layer.0.",
    **{rf"^encoder\.stages\.{n}\.layers": f"layer{n + 1}" for n in range(4)},
    **{rf"layer\.{n}\.convolution": f"conv{n + 1}" for n in range(3)},
    **{rf"layer\.{n}\.normalization": f"bn{n + 1}" for n in range(3)},
    r"shortcut\.convolution": "downsample.0",
    r"shortcut\.normalization": "downsample.1",
    r"^(en|de)coder\.layers": r"\1coder",
    r"^decoder\.layernorm": "norm",
    r"^query_position_embeddings\.weight": "queries",
    r"\.o_proj": ".out_proj",
    r"(\d)\.fc": r"\1.mlp.fc",
    r"^bbox_predictor\.layers": "bbox_predictor",
}

_RESNET = {
    "layer_type": "bottleneck",
    "hidden_act": "relu",
    "downsample_in_bottleneck": False,
    "downsample_in_first_stage": False,
}


def _is_as_published(config: dict[str, Any]) -> bool:
    """Transformers allows other backbones and encodings too, and is left to run those."""
    backbone = config.get("backbone_config") or config
    if backbone.get("model_type") == "resnet":
        known = all(backbone.get(key, value) == value for key, value in _RESNET.items())
    else:
        known = backbone.get("backbone") in ("resnet50", "resnet101")
    kinds = map(config.get, ("model_type", "position_embedding_type", "activation_function"))
    return known and not config.get("dilation") and tuple(kinds) == ("detr", "sine", "relu")


class _Layer(nn.Module):
    """Of the encoder; or of the decoder, which also attends to the encoder's `memory`."""

    def __init__(self, config: dict[str, Any], part: str) -> None:
        super().__init__()
        width, heads = config["d_model"], config[f"{part}_attention_heads"]
        self.self_attn, self.self_attn_layer_norm = Attention(width, heads), nn.LayerNorm(width)
        if part == "decoder":
            self.encoder_attn = Attention(width, heads)
            self.encoder_attn_layer_norm = nn.LayerNorm(width)
        self.mlp = Mlp(width, config[f"{part}_ffn_dim"], "relu")
        self.final_layer_norm = nn.LayerNorm(width)

    def forward(self, tokens: Tensor, places: Tensor, *memory: Tensor) -> Tensor:
        placed = tokens + places
        tokens = self.self_attn_layer_norm(tokens + self.self_attn(placed, placed, tokens))
        if memory:
            seen = self.encoder_attn(tokens + places, *memory)
            tokens = self.encoder_attn_layer_norm(tokens + seen)
        return self.final_layer_norm(tokens + self.mlp(tokens))


class DetrTransformer(nn.Module):
    def __init__(self, config: dict[str, Any], channels: int, classes: int) -> None:
        super().__init__()
        width = config["d_model"]
        self.input_projection = nn.Conv2d(channels, width, 1)
        self.encoder, self.decoder = (
            nn.ModuleList(_Layer(config, part) for _ in range(config[f"{part}_layers"]))
            for part in ("encoder", "decoder")
        )
        self.queries = nn.Parameter(torch.empty(config["num_queries"], width))
        self.norm = nn.LayerNorm(width)
        self.class_labels_classifier = nn.Linear(width, classes)
        self.bbox_predictor = nn.ModuleList(nn.Linear(width, out) for out in (width, width, 4))

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """The backbone's (B,C,h,w), to logits (B,Q,classes) and centres and sizes (B,Q,4)."""
        maps = self.input_projection(maps)
        memory, places = maps.flatten(2).mT.float(), _sines(*maps.shape[1:]).to(maps.device)
        for layer in self.encoder:
            memory = layer(memory, places)
        tokens, keys = memory.new_zeros(len(maps), *self.queries.shape), memory + places
        for layer in self.decoder:
            tokens = layer(tokens, self.queries, keys, memory)
        with torch.autocast(maps.device.type, enabled=False):  # Bfloat16 would round boxes.
            tokens = self.norm(tokens)
            first, second, last = self.bbox_predictor
            boxes = last(second(first(tokens).relu()).relu()).sigmoid()
            return self.class_labels_classifier(tokens), boxes


def load_detr(name: str, option: str, placement: Placement) -> Callable[[Tensor], Tensor]:
    """Uint8 RGB (B,H,W,3) to each query's box and score (B,Q,5), as a `Detector` gives them."""
    config = published_json(name, "config.json", option)
    load = _published if _is_as_published(config) else _variant
    network = load(name, config, option, placement)
    labels = {label.lower(): int(number) for number, label in config.get("id2label", {}).items()}
    if "person" not in labels:
        raise UserError(f"{name} has no class called person. Set {option} to one that has.")

    def people(pictures: Tensor) -> Tensor:
        logits, boxes = network(normalised(pictures))
        centres, sizes = boxes.float().chunk(2, -1)
        scores = logits.float().softmax(-1)[..., labels["person"], None]
        return torch.cat([centres - sizes / 2, centres + sizes / 2, scores], -1)

    return people


def _published(name: str, config: dict[str, Any], option: str, placement: Placement) -> _Network:
    weights = read_weights(name, option, _RENAMES)
    try:
        backbone, classes = ResNet(weights), len(weights["class_labels_classifier.bias"])
        channels = weights["input_projection.weight"].shape[1]
    except KeyError as absent:
        raise lacking(name, list(absent.args), DetrTransformer, option) from None
    head = filled(lambda: DetrTransformer(config, channels, classes), weights, name, option)
    if placement.int8:
        network = nn.Sequential(Int8ResNet(backbone), head)
    else:
        dtype = torch.bfloat16 if placement.bfloat16 else torch.float32
        backbone.to(dtype).to(memory_format=torch.channels_last)
        network = nn.Sequential(backbone, head).to(placement.device)
    placement.pack(nn.ModuleList([head.input_projection, head.encoder, head.decoder]))
    return network


def _variant(name: str, config: dict[str, Any], option: str, placement: Placement) -> _Network:
    from transformers import DetrForObjectDetection

    model = load_pretrained(DetrForObjectDetection, name, option).to(placement.device)
    return lambda pixels: attrgetter("logits", "pred_boxes")(model(pixels))


def _sines(channels: int, height: int, width: int) -> Tensor:
    """The encoding (height * width, channels) of each cell's row and column."""
    periods = 10000 ** (torch.arange(channels // 4) / (channels // 4))
    shares = torch.cartesian_prod(*(torch.arange(1, n + 1) / n for n in (height, width)))
    angles = 2 * math.pi * shares[..., None] / periods
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
