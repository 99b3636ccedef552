"""A product is something computed from a clip, such as its frames, boxes, depth or features."""

import io
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from joblib import cpu_count

from viewaug.data.cache.entry import Entry
from viewaug.data.clip import Clip

T = TypeVar("T")

MODEL_THREADS = max(2, cpu_count())
"""While one thread runs the model, the others decode for it and finish its results."""


@dataclass(frozen=True)
class Content:
    """What one clip's entry will hold."""

    records: Iterable[bytes]
    """Lazy: the work is done as they are drawn."""
    length: int = 1
    estimated_bytes: int = 0
    facts: dict[str, Any] = field(default_factory=dict)
    """JSON values, which come back as the entry's."""


class Product(ABC, Generic[T]):
    """Subclass it as a frozen dataclass of the settings that shape it. `Cache.get` does the rest.

    An entry is named by `kind`, `version`, `key`, the state of the `sources`, the clip's segment
    and box, and the names of the entries that it `needs`.
    """

    kind: ClassVar[str]
    """Its folder in the cache, and its name in messages."""
    version: ClassVar[int] = 1
    """Raise it when the same settings give other content."""
    threads: ClassVar[int | None] = None
    """The most clips worked on at once, if it runs a torch model. None is one for each core."""

    @property
    def title(self) -> str:
        return self.kind.replace("_", " ")

    @property
    def needs(self) -> tuple["Product", ...]:
        """The products of the same clip that `plan` and `open` are given, in this order."""
        return ()

    def sources(self, clip: Clip) -> list[Path]:
        """The files that it reads."""
        return [clip.video]

    def key(self, clip: Clip) -> object:
        """JSON values, paths and dataclasses, of which only the values count."""
        return self

    def load(self, clips: Sequence[Clip]) -> None:
        """Called once with the clips whose entries are about to be made, if there are any."""

    def unload(self) -> None:
        """Called afterwards, since training needs the memory."""

    @abstractmethod
    def plan(self, clip: Clip, *needed: Any, **_: Any) -> Content:
        """Quick, since every missing clip is planned before the first is made."""

    @abstractmethod
    def open(self, clip: Clip, entry: Entry, *needed: Any, **_: Any) -> T:
        """What a method gets. It should read records only when they are wanted."""


@dataclass(frozen=True, slots=True)
class CachedArray:
    entry: Entry

    def read(self) -> np.ndarray:
        return np.load(io.BytesIO(self.entry.read([0])[0]))


class ArrayProduct(Product[CachedArray]):
    """One array for each clip."""

    @abstractmethod
    def compute(self, clip: Clip, *needed: Any, **_: Any) -> np.ndarray: ...

    def estimated_bytes(self, clip: Clip) -> int:
        return 0

    def plan(self, clip: Clip, *needed: Any, **_: Any) -> Content:
        def records() -> Iterator[bytes]:
            file = io.BytesIO()
            np.save(file, self.compute(clip, *needed), allow_pickle=False)
            yield file.getvalue()

        return Content(records(), 1, self.estimated_bytes(clip))

    def open(self, clip: Clip, entry: Entry, *needed: Any, **_: Any) -> CachedArray:
        return CachedArray(entry)
