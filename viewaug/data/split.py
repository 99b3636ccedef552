"""Which clips train, validate and test, and the tables that record it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

import pandas as pd

from viewaug.data.clip import Clip
from viewaug.files import atomic

# Text that a spreadsheet would run as a formula. Signed numbers, such as a view "-45", are safe.
_FORMULA = re.compile(r"(?![+-][\d.]+\Z)['\s]*[=+\-@]|'*[\t\r]")


@dataclass(frozen=True)
class Split:
    """Every clip of a dataset, each in exactly one part."""

    train: list[Clip]
    val: list[Clip]
    test: list[Clip]
    unused: list[Clip]
    description: str = ""
    """How the split was made, for the user."""

    @cached_property
    def classes(self) -> list[str]:
        """The labels in training. A test clip may have another, and then counts as an error."""
        return sorted({clip.label for clip in self.train})

    @cached_property
    def seen_views(self) -> set[str]:
        return {clip.view for clip in self.train}

    @property
    def parts(self) -> dict[str, list[Clip]]:
        return {"train": self.train, "val": self.val, "test": self.test, "unused": self.unused}


def clip_table(clips: Sequence[Clip]) -> pd.DataFrame:
    """One row per clip: video, label, view, subject, start, end."""
    rows = [(str(c.video), c.label, c.view, c.subject, c.start, c.end) for c in clips]
    table = pd.DataFrame(rows, columns=["video", "label", "view", "subject", "start", "end"])
    return table.astype({"start": float, "end": float})


def identities(table: pd.DataFrame) -> list[tuple[object, ...]]:
    """Each clip by the end of its path, so that it stays itself when its dataset moves."""
    names = [PurePath(video).parts[-2 if "*" in video else -1 :] for video in table["video"]]
    times = (pd.to_numeric(table[key]).fillna(-1).round(3) for key in ("start", "end"))
    return list(zip(names, table["label"], table["view"], table["subject"], *times, strict=True))


def write_split(split: Split, path: Path) -> None:
    table = clip_table([clip for clips in split.parts.values() for clip in clips])
    table["split"] = [name for name, clips in split.parts.items() for _ in clips]
    write_table(table, path)


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a CSV in which text that looks like a formula gains a leading apostrophe."""
    text_columns = frame.select_dtypes(exclude=["number", "bool"]).columns
    safe = frame.copy()
    safe[text_columns] = frame[text_columns].map(_as_text)
    with atomic(path) as draft:
        safe.rename(columns=_as_text).to_csv(draft, index=False, lineterminator="\r\n")


def read_table(path: Path) -> pd.DataFrame:
    """Undo `write_table`. Every cell is text, so labels such as NA and 007 survive."""
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    return frame.map(as_written).rename(columns=as_written)


def as_written(cell: str) -> str:
    """A cell's text without the apostrophe that `write_table` may have added."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
