"""One cache entry: a file of numbered records, any of which is read at the same small cost.

The file holds the records end to end, their offsets, facts as JSON, and a footer.
"""

import json
import struct
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewaug.errors import UserError
from viewaug.files import atomic, digest

VERSION = 1
"""Raise this when the format, or what any entry holds for the same settings, changes."""

_MAGIC = b"viewaug" + bytes([VERSION])
_FOOTER = struct.Struct("<qq8s")  # Where the offsets start, the number of records, the magic.
_SPAN = struct.Struct("<qq")


@dataclass(frozen=True, slots=True)
class Entry:
    """Holds no open file, so that it can go to loader workers."""

    path: Path
    length: int
    offsets_at: int

    def read(self, numbers: Iterable[int]) -> list[bytes]:
        try:
            with self.path.open("rb", buffering=0) as file:
                records = []
                for number in numbers:
                    file.seek(self.offsets_at + 8 * number)
                    start, end = _SPAN.unpack(file.read(_SPAN.size))
                    file.seek(start)
                    records.append(file.read(end - start))
                return records
        except FileNotFoundError as error:
            raise UserError(
                f"The cache entry {self.path} was deleted while in use. Run the command again."
            ) from error


def entry_path(cache_dir: Path, kind: str, *key: object) -> Path:
    """Where the entry lives that `key` describes: its sources and every setting that shapes it."""
    name = digest(VERSION, *key)
    return cache_dir.joinpath(kind, name[:2], f"{name}.bin")


def write_entry(path: Path, records: Iterable[bytes], facts: dict[str, Any]) -> None:
    offsets = array("q", [0])
    with atomic(path) as draft, draft.open("wb") as file:
        for record in records:
            offsets.append(offsets[-1] + file.write(record))
        file.write(_little_endian(offsets))
        file.write(json.dumps(facts).encode())
        file.write(_FOOTER.pack(offsets[-1], len(offsets) - 1, _MAGIC))


def open_entry(path: Path) -> tuple[Entry, dict[str, Any]] | None:
    """The entry and its facts, or None if it is absent or was cut short, as by a power cut."""
    try:
        with path.open("rb", buffering=0) as file:
            footer_at = file.seek(-_FOOTER.size, 2)
            offsets_at, length, magic = _FOOTER.unpack(file.read())
            if magic != _MAGIC:
                return None
            facts_at = file.seek(offsets_at + 8 * (length + 1))
            return Entry(path, length, offsets_at), json.loads(file.read(footer_at - facts_at))
    except (OSError, ValueError):
        return None


def _little_endian(values: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(values)}q", *values)
