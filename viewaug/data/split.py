"""Which clips train, validate and test, and the tables that record it."""

import csv
import math
import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

from xxhash import xxh32_hexdigest

from viewaug.data.clip import BOX, Clip, Intrinsics
from viewaug.errors import UserError
from viewaug.files import atomic

if TYPE_CHECKING:  # Slow to import, and `predict` needs no table.
    import pandas as pd

# Text that a spreadsheet would run as a formula. Signed numbers, such as a view "-45", are safe.
_FORMULA = re.compile(r"(?![+-][\d.]+\Z)['\s]*[=+\-@]|'*[\t\r]")
_GEOMETRY = attrgetter("depth", "depth_registered", "intrinsics")
PARTS = ("train", "val", "test", "unused")


@dataclass(frozen=True)
class Split:
    """Every clip of a dataset, each in exactly one part."""

    train: list[Clip]
    val: list[Clip]
    test: list[Clip]
    unused: list[Clip]
    description: str = ""
    """How the split was made, for the user."""
    everyone: bool = False
    """Whether pooled scores take in every camera, and not only those that show new people."""

    @cached_property
    def classes(self) -> list[str]:
        """The labels in training. A test clip may have another, and then counts as an error."""
        return sorted({clip.label for clip in self.train})

    @cached_property
    def seen_views(self) -> set[str]:
        return {clip.view for clip in self.train}

    @property
    def parts(self) -> dict[str, list[Clip]]:
        return {name: getattr(self, name) for name in PARTS}

    def without(self, clips: Container[Clip]) -> "Split":
        """It no longer trains on these."""
        return replace(self, train=[clip for clip in self.train if clip not in clips])


def clip_table(clips: Sequence[Clip], part: str | Sequence[str]) -> "pd.DataFrame":
    """One row per clip: video, label, view, subject, start, end, split, footage; any fps, box."""
    import pandas as pd

    table = pd.DataFrame(_columns(clips, [part] * len(clips) if isinstance(part, str) else part))
    return table.astype({name: float for name in ("start", "end", *BOX) if name in table})


def _columns(clips: Sequence[Clip], parts: Sequence[str]) -> dict[str, Sequence[object]]:
    columns: dict[str, Sequence[object]] = {"video": [str(clip.video) for clip in clips]}
    columns |= {name: list(map(attrgetter(name), clips)) for name in ("label", "view", "subject")}
    for name in ("start", "end"):
        columns[name] = [t if t is None else float(t) for t in map(attrgetter(name), clips)]
    columns |= {"split": parts, "footage": [clip.footage for clip in clips]}
    if any(rates := [clip.fps for clip in clips]):
        columns["fps"] = rates
    if any(boxes := [clip.box for clip in clips]):
        columns |= {name: [box and box[edge] for box in boxes] for edge, name in enumerate(BOX)}
    return columns


def clips_of(table: "pd.DataFrame") -> list[Clip]:
    """Undo `clip_table`. The tables of format 1 have no footage."""
    import pandas as pd

    text = table.reindex(columns=["video", "label", "view", "subject", "footage"], fill_value="")
    numbers = table.reindex(columns=["start", "end", "fps"]).apply(pd.to_numeric)
    times = numbers.astype(object).where(numbers.notna(), None)
    # Not `to_numeric`, which may miss a number's last digit: a box is part of a clip's identity.
    edges = table.reindex(columns=BOX).replace("", math.nan).astype(float).to_numpy().tolist()
    boxes = [None if math.isnan(box[0]) else tuple(box) for box in edges]
    return [
        Clip(Path(video), label, view, subject, start, end, fps=fps, footage=footage, box=box)
        for (video, label, view, subject, footage), (start, end, fps), box in zip(
            text.to_numpy().tolist(), times.to_numpy().tolist(), boxes, strict=True
        )
    ]


def write_split(split: Split, path: Path) -> None:
    clips = [clip for clips in split.parts.values() for clip in clips]
    columns = _columns(clips, [name for name, clips in split.parts.items() for _ in clips])
    geometry = map(cache(_geometry), map(_GEOMETRY, clips))
    write_columns(columns | {"geometry": list(geometry)}, path)


def read_split(path: Path) -> Split:
    try:
        table = read_table(path)
        return Split(*(clips_of(table[table["split"] == name]) for name in PARTS))  # type: ignore[arg-type]
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"{path} is missing or damaged. Copy the run's whole folder.") from error


def _geometry(of_clip: tuple[Path | None, bool, Intrinsics | None]) -> str:
    """A digest of a clip's depth file and intrinsics, by which a report tells datasets apart."""
    depth, registered, intrinsics = of_clip
    if depth is None and intrinsics is None:
        return ""
    facts = depth and depth.name, registered, hash(intrinsics or 0)
    return "g" + xxh32_hexdigest(ascii(facts).encode())


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    """Write a CSV in which text that looks like a formula gains a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        if (guarded := _guarded(cells := frame[name].tolist())) is not cells:
            safe[name] = guarded
    with atomic(path) as draft:
        safe.rename(columns=_as_text).to_csv(draft, index=False, lineterminator="\r\n")


def write_columns(columns: Mapping[str, Sequence[object]], path: Path) -> None:
    """As `write_table`, without the time that pandas takes to load."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_guarded(list(columns)))
        writer.writerows(zip(*map(_guarded, columns.values()), strict=True))


def _guarded(cells: Sequence[object]) -> Sequence[object]:
    suspect = any(map(_FORMULA.match, (cell for cell in set(cells) if isinstance(cell, str))))
    return list(map(_as_text, cells)) if suspect else cells


def read_table(path: Path) -> "pd.DataFrame":
    """Undo `write_table`. Every cell is text, so labels such as NA and 007 survive."""
    import pandas as pd

    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    return frame.map(as_written).rename(columns=as_written)


def as_written(cell: str) -> str:
    """A cell's text without the apostrophe that `write_table` may have added."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
