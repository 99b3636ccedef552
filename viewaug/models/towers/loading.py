"""From a model's name to its tower, in the fastest arithmetic that keeps its answers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import torch

from viewaug.errors import UserError, require
from viewaug.files import digest
from viewaug.models.towers.families import FAMILIES
from viewaug.models.towers.tower import Tower
from viewaug.perception.hub import fastest_placement, load_pretrained, model_at_hand, published_json
from viewaug.perception.int8 import noise, quantise

OPTION = "model.name"


def family_of(name: str) -> type[Tower]:
    kind = published_json(name, "config.json", OPTION).get("model_type")
    if kind not in FAMILIES:
        found = f"is a model of type {kind}" if kind else "has no config.json that names its type"
        raise UserError(
            f"{name} {found}. Set {OPTION} to an X-CLIP, VideoMAE, TimeSformer or V-JEPA 2."
        )
    return FAMILIES[kind]


def require_model(name: str, train_layers: int) -> None:
    """Download it, or refuse, before any long work."""
    family_of(name)
    config = published_json(name, "config.json", OPTION)
    depth = config.get("vision_config", config).get("num_hidden_layers", 12)
    require(train_layers <= depth, "model.train_layers", f"at most {depth}", train_layers)
    if not model_at_hand(name):
        load_model(name)


def fingerprint(tower: Tower) -> str:
    """A short name for its weights, whatever file they came from."""
    return digest([each.flatten()[:8].tolist() for each in tower.layers.parameters()])


def load_model(name: str) -> Any:
    """The whole model, as transformers has it, in float32."""
    import transformers

    family = family_of(name)
    kind = getattr(transformers, family.architecture)
    return load_pretrained(kind, name, OPTION, family.unused).float().requires_grad_(False)


def load_tower(name: str) -> Tower:
    family = family_of(name)
    return family(load_model(name), published_json(name, family.preprocessor, OPTION)).eval()


@dataclass
class Engine:
    """A tower that is placed for scoring, and that threads may share. It changes the tower."""

    tower: Tower
    precision: Literal["auto", "float32"]
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.device, dtype = fastest_placement()
        fast, tower = self.precision == "auto", self.tower.to(self.device)
        self._halved = fast and dtype == torch.bfloat16
        on_x86 = self.device.type == "cpu" and torch.cpu.get_capabilities().get("avx2", False)
        if self._halved:  # Or autocast would convert them for every shot.
            for layer in tower.layers.modules():
                if isinstance(layer, torch.nn.Linear):
                    layer.bfloat16()
        elif fast and on_x86:
            sample = tower.embed(noise(2, tower.side)[None])
            quantise(tower.layers, lambda: tower.run(sample, 0, len(tower.layers)), tower.cells**2)

    @contextmanager
    def running(self) -> Iterator[Tower]:
        halved = torch.autocast(self.device.type, torch.bfloat16, enabled=self._halved)
        with self._lock, torch.no_grad(), halved:
            yield self.tower
