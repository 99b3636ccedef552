"""What the frozen layers make of each window of a clip, as cached products."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor

from viewaug.data.cache.entry import Entry
from viewaug.data.cache.product import MODEL_THREADS, Content, Product
from viewaug.data.cache.sightings import CachedSightings, PersonBoxes
from viewaug.data.cache.stamp import model_stamp
from viewaug.data.clip import Clip
from viewaug.methods.hf.descriptor import describe
from viewaug.methods.hf.shots import Shot, ShotFormat, Take, windows_of
from viewaug.methods.linear.head import Descriptor
from viewaug.models.towers.loading import OPTION, Engine, load_tower
from viewaug.models.towers.tower import Tower
from viewaug.perception.hub import pinned
from viewaug.video.decode import probe
from viewaug.video.info import time_grid


@dataclass(frozen=True, slots=True)
class CachedWindows:
    """A record of named tensors, each a batch of one, for each window of a clip."""

    clip: Clip
    entry: Entry

    @property
    def times(self) -> list[list[float]]:
        """Each window's start and end."""
        return self.entry.facts["times"]

    def read(self, number: int) -> dict[str, Tensor]:
        return load(self.entry.read([number])[0])


@functools.lru_cache(maxsize=1)
def frozen_engine(name: str, precision: Literal["auto", "float32"], stamp: str) -> Engine:
    """`stamp` tells a folder's new weights from those that are loaded."""
    return Engine(load_tower(name), precision)


def describe_take(engine: Engine, take: Take) -> Descriptor:
    with engine.running() as tower:
        close = tokens_of(tower, take.close)
        wide = tokens_of(tower, take.wide) if take.wide else None
        return {name: block.cpu() for name, block in describe(tower, close, wide).items()}


def tokens_of(tower: Tower, shot: Shot) -> Tensor:
    return tower.tokens(torch.from_numpy(shot.video).to(tower.mean.device)[None])


@dataclass(frozen=True)
class Features(Product[CachedWindows]):
    """Each window's descriptor."""

    kind = "video_features"
    version = 2
    threads = MODEL_THREADS

    name: str
    precision: Literal["auto", "float32"]
    seconds: float
    boxes: PersonBoxes | None

    @property
    def needs(self) -> tuple[Product, ...]:
        return (self.boxes,) if self.boxes else ()

    @cached_property
    def stamp(self) -> str:
        return model_stamp(pinned(self.name, OPTION))

    @property
    def engine(self) -> Engine:
        return frozen_engine(self.name, self.precision, self.stamp)

    def key(self, clip: Clip) -> object:
        return self.stamp, self.precision, self.seconds

    def load(self, clips: Sequence[Clip]) -> None:
        _ = self.engine

    def unload(self) -> None:
        frozen_engine.cache_clear()

    def record(self, take: Take) -> dict[str, Tensor]:
        return describe_take(self.engine, take)

    def plan(self, clip: Clip, boxes: CachedSightings | None = None) -> Content:
        grid = time_grid(clip.video, probe(clip.video, clip.fps), clip.start, clip.end, None)
        times = [(w.start / grid.fps, w.stop / grid.fps) for w in windows_of(grid, self.seconds)]

        def records() -> Iterator[bytes]:
            tower = self.engine.tower
            shots = ShotFormat(tower.frames, tower.side, self.seconds)
            for take in shots.takes(clip, boxes.read() if boxes else None):
                yield save({name: each.clone() for name, each in self.record(take).items()})

        return Content(records(), len(times), facts={"times": times})

    def open(self, clip: Clip, entry: Entry, boxes: object = None) -> CachedWindows:
        return CachedWindows(clip, entry)


@dataclass(frozen=True)
class Tokens(Features):
    """Each shot's tokens after the first `layers`, from which the later layers are trained."""

    kind = "video_tokens"

    layers: int = 0

    def key(self, clip: Clip) -> object:
        return super().key(clip), self.layers

    def record(self, take: Take) -> dict[str, Tensor]:
        """Where nobody was found, the wide shot only fills its place in a batch."""
        half = slice(max(1, len(take.close.video) // 2))
        wide = take.wide or Shot(*(part[half] for part in take.close))
        record = {"found": torch.tensor([take.wide is not None])}
        for name, shot in {"close": take.close, "wide": wide}.items():
            with self.engine.running() as tower:
                record[name] = tower.run(tokens_of(tower, shot), 0, self.layers).half().cpu()
            record[f"{name}_times"] = torch.from_numpy(shot.times)[None]
            record[f"{name}_squares"] = torch.from_numpy(shot.squares.astype(np.int64))[None]
        return record


def gathered(clips: Sequence[CachedWindows]) -> tuple[dict[str, Tensor], np.ndarray]:
    """Every window's record as one batch, and the number of each window's clip."""
    records = [clip.read(number) for clip in clips for number in range(len(clip.times))]
    owners = np.repeat(np.arange(len(clips)), [len(clip.times) for clip in clips])
    return {
        name: torch.cat([each[name] for each in records]) for name in sorted(records[0])
    }, owners
