"""The cache: it finds each product's entries, and makes those that are missing."""

import functools
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from joblib import cpu_count

from viewaug.data.cache.entry import (
    VERSION,
    DamagedEntry,
    Entry,
    MemoryEntry,
    open_entry,
    write_entry,
)
from viewaug.data.cache.fill import fill, write_missing
from viewaug.data.cache.product import Content, Product
from viewaug.data.cache.stamp import source_stamp
from viewaug.data.clip import Clip
from viewaug.data.frozen import unless_frozen
from viewaug.files import digest
from viewaug.parallel import gather
from viewaug.perception.turns import model_threads
from viewaug.video.losses import Loss, report_losses
from viewaug.video.noted import noted_losses

T = TypeVar("T")


@dataclass(frozen=True)
class Cache:
    folder: Path | None
    """None writes nothing: products are computed once and held in memory, as for a prediction."""
    verify: bool = False
    """Whether to check every record of an entry now, and not only each one as it is read."""
    _held: dict[str, Entry] = field(default_factory=dict, compare=False, repr=False)

    def get(self, product: Product[T], clips: Sequence[Clip]) -> list[T]:
        """The product of each clip, in order."""
        names = _names(product, clips)  # First, so that a wrong model fails before any work.
        rows = list(zip(clips, *(self.get(need, clips) for need in product.needs), strict=True))
        if self.folder:
            entries = self._complete(product, rows, [self._path(product, name) for name in names])
        else:
            entries = self._in_memory(product, rows, names)
        return [product.open(row[0], e, *row[1:]) for row, e in zip(rows, entries, strict=True)]

    def paths(self, product: Product, clips: Sequence[Clip]) -> list[Path]:
        """Where their entries are, or will be."""
        return [self._path(product, name) for name in _names(product, clips)]

    def make(self, product: Product[T], clip: Clip) -> T:
        """`get` for one clip and a loaded product, in silence. It waits for no other job."""
        needed = [self.make(need, clip) for need in product.needs]
        path = self._path(product, _name(product, clip, source_stamp))
        if not path.exists():
            write_missing(path, _plan(product, clip, *needed), patience=0)
        if not (entry := open_entry(path)):
            raise OSError(f"{path} is damaged.")
        return product.open(clip, entry, *needed)

    def once(self, kind: str, key: object, make: Callable[[], bytes]) -> bytes:
        """What belongs to no clip, such as a trained stage. Of several jobs, one does the work."""
        if self.folder is None:
            return make()
        path = self.folder / kind / f"{digest(VERSION, key)}.bin"
        with FileLock(path.with_suffix(".lock")):
            if entry := open_entry(path, verify=True):
                return entry.read([0])[0]
            write_entry(path, [made := make()], {})
        return made

    def _path(self, product: Product, name: str) -> Path:
        assert self.folder
        return self.folder / product.kind / name[:2] / f"{name}.bin"

    def _in_memory(self, product: Product, rows: list[tuple], names: list[str]) -> list[Entry]:
        missing = {n: row for n, row in zip(names, rows, strict=True) if n not in self._held}
        if missing:
            product.load([clip for clip, *_ in missing.values()])
        for name, row in missing.items():
            content = product.plan(*row)
            self._held[name] = MemoryEntry(list(content.records), content.facts)
        return [self._held[name] for name in names]

    def _complete(self, product: Product, rows: list[tuple], paths: list[Path]) -> list[Entry]:
        """Open the entries, after writing those that are missing. A row is what `plan` takes."""
        what = product.title
        found = gather(lambda p: open_entry(p, self.verify), paths, f"Looking for cached {what}")
        missing = {p: row for p, row, entry in zip(paths, rows, found, strict=True) if not entry}
        if missing:
            wanted, cores = list(missing.values()), cpu_count()
            contents = gather(lambda row: _plan(product, *row), wanted, f"Planning {what}", cores)
            clips = [clip for clip, *_ in wanted]
            with reporting_losses(clips):
                try:
                    product.load(clips)
                    lengths, most = [content.length for content in contents], product.threads
                    with model_threads(lengths, most) if most else nullcontext(cores) as threads:
                        fill(dict(zip(missing, contents, strict=True)), what, threads)
                finally:
                    product.unload()
        entries = [entry or open_entry(path) for path, entry in zip(paths, found, strict=True)]
        if not all(entries):
            raise DamagedEntry(f"Cached {what} were deleted while in use.")
        return [entry for entry in entries if entry]


def _names(product: Product, clips: Sequence[Clip]) -> list[str]:
    name = functools.partial(_name, product, stamp=functools.cache(source_stamp))
    return gather(name, clips, "Looking at files")


def _plan(product: Product, clip: Clip, *needed: object) -> Content:
    """No entry is ever written from a frozen stretch. Each names its video, for its removal."""
    content = product.plan(clip, *needed)
    records = unless_frozen(content.records, clip, product.sources(clip))
    facts = content.facts | {"video": os.path.abspath(clip.video)}  # noqa: PTH100
    return replace(content, records=records, facts=facts)


@contextmanager
def reporting_losses(clips: Sequence[Clip]) -> Iterator[None]:
    """Afterwards, say what decoding these clips has brought to light."""
    before = _noted(clips)
    yield
    report_losses({path: now for path, now in _noted(clips).items() if now != before[path]})


def _noted(clips: Sequence[Clip]) -> dict[str, tuple[Loss, ...]]:
    return {
        str(p): noted_losses(p, clip.fps) for clip in clips for p in (clip.video, clip.depth) if p
    }


def _name(product: Product, clip: Clip, stamp: Callable[[Path], str]) -> str:
    own = product.kind, product.version, product.key(clip), list(map(stamp, product.sources(clip)))
    needs = [_name(need, clip, stamp) for need in product.needs]
    return digest(VERSION, own, clip.start, clip.end, clip.fps, needs, *(clip.box or ()))
