"""Which clips train, validate and test, and the tables that record it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from xxhash import xxh32_hexdigest

from viewaug.data.clip import BOX, Clip
from viewaug.errors import UserError
from viewaug.files import atomic

if TYPE_CHECKING:  # Slow to import, and `predict` needs no table.
    import pandas as pd

# Text that a spreadsheet would run as a formula. Signed numbers, such as a view "-45", are safe.
_FORMULA = re.compile(r"(?![+-][\d.]+\Z)['\s]*[=+\-@]|'*[\t\r]")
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


def clip_table(clips: Sequence[Clip], part: str | Sequence[str]) -> "pd.DataFrame":
    """One row per clip: video, label, view, subject, start, end, split, footage; any fps, box."""
    import pandas as pd

    rows = [(str(c.video), c.label, c.view, c.subject, c.start, c.end, c.footage) for c in clips]
    columns = ["video", "label", "view", "subject", "start", "end", "footage"]
    table = pd.DataFrame(rows, columns=columns).astype({"start": float, "end": float})
    table.insert(6, "split", part)
    if any(clip.fps for clip in clips):
        table["fps"] = [clip.fps for clip in clips]
    if any(clip.box for clip in clips):
        table[list(BOX)] = [clip.box or [math.nan] * 4 for clip in clips]
    return table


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
    table = clip_table(clips, [name for name, clips in split.parts.items() for _ in clips])
    write_table(table.assign(geometry=list(map(_geometry, clips))), path)


def read_split(path: Path) -> Split:
    try:
        table = read_table(path)
        return Split(*(clips_of(table[table["split"] == name]) for name in PARTS))  # type: ignore[arg-type]
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"{path} is missing or damaged. Copy the run's whole folder.") from error


def _geometry(clip: Clip) -> str:
    """A digest of the clip's depth file and intrinsics, by which a report tells datasets apart."""
    if clip.depth is None and clip.intrinsics is None:
        return ""
    facts = clip.depth and clip.depth.name, clip.depth_registered, hash(clip.intrinsics or 0)
    return "g" + xxh32_hexdigest(ascii(facts).encode())


def write_table(frame: "pd.DataFrame", path: Path) -> None:
    """Write a CSV in which text that looks like a formula gains a leading apostrophe."""
    safe = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        if any(map(_FORMULA.match, map(str, set(frame[name].tolist())))):
            safe[name] = frame[name].map(_as_text)
    with atomic(path) as draft:
        safe.rename(columns=_as_text).to_csv(draft, index=False, lineterminator="\r\n")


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
