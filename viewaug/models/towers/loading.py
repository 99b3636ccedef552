"""From a model's name to its tower, in the fastest arithmetic that keeps its answers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from viewaug.errors import UserError, require
from viewaug.files import digest
from viewaug.models.towers.families import FAMILIES
from viewaug.models.towers.tower import OPTION, Tower
from viewaug.perception.hub import model_at_hand, published_json
from viewaug.perception.int8 import noise, quantise
from viewaug.perception.placement import Placement
from viewaug.perception.turns import turn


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
        load_tower(name)


def fingerprint(tower: Tower) -> str:
    """A short name for its weights, whatever file they came from."""
    return digest([each.flatten()[:8].tolist() for each in tower.layers.parameters()])


def load_model(name: str) -> Any:
    """The whole model, as transformers has it, in float32."""
    return family_of(name).whole_model(name)


def load_tower(name: str) -> Tower:
    return family_of(name).load(name)


@dataclass
class Engine:
    """A tower that is placed for scoring, and that threads may share. It changes the tower."""

    tower: Tower
    precision: Literal["auto", "float32"]
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        place = Placement.fastest()
        self._placement = place if self.precision == "auto" else Placement(place.device)
        self.device, tower = place.device, self.tower.to(place.device)
        # Bfloat16 comes first, since int8 is over twice as far from float32.
        if self._placement.int8 and not place.bfloat16:
            sample = tower.embed(noise(2, tower.side)[None])
            quantise(tower.layers, lambda: tower.run(sample, 0, len(tower.layers)), tower.cells**2)
        self._placement.halve(tower)
        self._placement.pack(tower.layers)

    @contextmanager
    def running(self) -> Iterator[Tower]:
        with turn(self._lock), self._placement.running():
            yield self.tower
