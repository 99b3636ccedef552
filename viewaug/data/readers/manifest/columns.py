"""Which column of a manifest is which, under the names that people and their tools give them."""

import re
from collections import defaultdict
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from viewaug.data.clip import BOX, Intrinsics
from viewaug.data.names import listed, tidy
from viewaug.data.readers.manifest.sheet import Sheet, words
from viewaug.data.readers.manifest.unread import require_understood
from viewaug.errors import UserError
from viewaug.terminal import say

TIMES = ("start", "end", "duration")
_SAMPLE = 1000
"""Cells from which a row's content is judged."""


class Unit(IntEnum):
    """Of a time. Where a table gives one time in several, the first of these is read."""

    SECONDS = 0
    MILLISECONDS = 1
    MINUTES = 2
    FRAMES = 3


class Column(NamedTuple):
    at: int
    unit: Unit
    inclusive: bool = False
    """Whether it holds a segment's last frame, and not the one after."""


_OF = "((action|activity|behaviou?r|clip|event|gesture|segment) )?"
_SYNONYMS = {
    "video": "((video|media|clip) ?)?(file ?)?(name|path)|((video|media|clip) ?)?file"
    "|(video|clip)( id)?|media|movie|recording",
    "label": "(action|activity|behaviou?r|class|label)( (class|label|name))?"
    "|annotation|category|event|gesture",
    "view": "(cam|camera|view|viewpoint)( ?(id|name|no|number))?",
    "subject": "(actor|individual|participant|patient|performer|person|signer|subject)"
    "( ?(id|name|no|number))?",
    "start": f"{_OF}(begin|beginning|onset|start|started|starts)|from",
    "end": f"{_OF}(end|ended|ends|finish|offset|stop)|to|until",
    "duration": "dur|duration|length",
    "fps": "fps|frame ?rate",
    "track": "track( id)?",
    "preceded_by": "preceded by",
    **{name: name.replace("_", " ") for name in ("depth", *Intrinsics._fields, *BOX)},
}
_UNITS = {
    Unit.SECONDS: "s|secs?|seconds|ss msec|(h+ )?m+ ss( ms)?|px|pixels",
    Unit.MILLISECONDS: "ms|msecs?|millis(econds)?",
    Unit.MINUTES: "mins?|minutes",
    Unit.FRAMES: "frames?( (id|idx|index|no|num|number))?",
}
_FRAMES = {"first frame": "start", "last frame": "end"}
_FILLER = re.compile(r"\b(at|in|t|time|timestamp)\b")
_RUN_TOGETHER = re.compile(r"^(start|begin|end|stop)(?=time|frame)|^(t|time)(?=start|end|stop)")


def meaning(heading: str) -> tuple[str, Unit] | None:
    """The column that a heading names: "Stop (ms)" is the end, in milliseconds."""
    phrase = _RUN_TOGETHER.sub(r"\g<0> ", words(heading))
    if phrase in _FRAMES:
        return _FRAMES[phrase], Unit.FRAMES
    if (name := _named(phrase)) is not None:
        return name, Unit.SECONDS
    phrase = " ".join(_FILLER.sub("", phrase).split())
    for unit, pattern in _UNITS.items():
        name = _named(re.sub(f"^(?:{pattern}) | (?:{pattern})$", "", phrase, count=1))
        if name is not None and name in (*TIMES, *Intrinsics._fields):
            return name, unit
    return None


def without_unit(cell: str, unit: Unit) -> str:
    """A cell may repeat its column's unit, as in "1200 ms"."""
    return re.sub(rf"(?<=\d)\s?(?:{_UNITS[unit]})$", "", cell, flags=re.IGNORECASE)


def is_header(cells: list[str]) -> bool:
    names = {found[0] for cell in cells[:_SAMPLE] if (found := meaning(cell))}
    return {"video", "label"} <= names


def find_columns(table: Path, sheet: Sheet) -> dict[str, Column]:
    """Where each known column is. A table whose unread columns might matter is refused."""
    candidates = defaultdict(list)
    for at, heading in enumerate(sheet.header):
        if found := meaning(heading):
            candidates[found[0]].append(Column(at, found[1], words(heading) == "last frame"))
    # An offset is an end only beside an onset. Elsewhere it may be a start, or a camera's delay.
    if not any("onset" in words(sheet.header[c.at]) for c in candidates["start"]):
        ends = candidates["end"]
        candidates["end"] = [c for c in ends if "offset" not in words(sheet.header[c.at])]
    if not candidates["start"]:  # It is then the file's own length.
        candidates["duration"] = []
    columns = {
        name: _choose(table, sheet.header, name, found)
        for name, found in candidates.items()
        if found
    }
    for name in columns.keys() & TIMES:  # A row may leave its seconds empty, and give frames.
        frames = [column for column in candidates[name] if column.unit is Unit.FRAMES]
        if frames and columns[name] not in frames:
            columns[f"{name}_frame"] = _choose(table, sheet.header, name, frames)
    read = {column.at for column in columns.values()}
    unread = {at: tidy(heading) for at, heading in enumerate(sheet.header) if at not in read}
    require_understood(table, sheet, {name: c.at for name, c in columns.items()}, unread)
    if names := [name for name in unread.values() if name]:
        say(f"Columns of {table.name} that are not read: {listed(names)}")
    return columns


def _named(phrase: str) -> str | None:
    return next((name for name, usual in _SYNONYMS.items() if re.fullmatch(usual, phrase)), None)


def _choose(table: Path, header: list[str], name: str, found: list[Column]) -> Column:
    """The column's own name outranks its synonyms."""

    def rank(column: Column) -> tuple[Unit, bool]:
        return column.unit, words(header[column.at]) != name

    best, *others = sorted(found, key=rank)
    if not others or rank(others[0]) != rank(best):
        return best
    first, second = (tidy(header[column.at]) for column in (best, others[0]))
    if first.casefold() == second.casefold():
        raise UserError(f"{table} has two columns named {first}. Remove or rename one.")
    raise UserError(
        f"In {table}, both '{first}' and '{second}' could be the {name}. "
        f"Name the right one '{name}'."
    )
