"""Numbers and times as people type them, with a point or a comma before the fraction."""

import math
import re
import unicodedata
from collections.abc import Iterable

from viewaug.data.names import tidy

_PLAIN = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_SIMPLE = re.compile(r"[0-9]{1,15}(?:\.[0-9]+)?")
_GROUPED = re.compile(r"[+-]?\d{1,3}([.,' \u2019])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]\d(?:[.,]\d+)?)")


class Numbers:
    """Reads the numbers of one table. Its other cells decide whether 1,250 is a fraction."""

    def __init__(self, cells: Iterable[str], delimiter: str) -> None:
        marks = {
            mark[0]
            for cell in map(_plain_text, set(cells))
            if (mark := re.search(r"[.,](?=\d+$)", cell)) and not _AMBIGUOUS.fullmatch(cell)
        }
        self._proven_marks = marks
        # Spreadsheets use semicolons just where the comma is taken for fractions.
        self._decimal_marks = marks or ({".", ","} if delimiter == ";" else {"."})

    def number(self, text: str, usually_whole: bool = False) -> float:
        """Raises ValueError, with the end of a sentence about the cell."""
        text = _plain_text(text)
        ambiguous = _AMBIGUOUS.fullmatch(text)
        marks = self._proven_marks if usually_whole else self._decimal_marks
        if ambiguous and ambiguous[1] not in marks:
            whole, fraction = text.replace(ambiguous[1], ""), text.replace(",", ".")
            raise ValueError(f"may mean {whole} or {fraction}. Write {whole} or {fraction}0")
        if not _PLAIN.fullmatch(text):
            grouped = _GROUPED.fullmatch(text)
            if not grouped:
                raise ValueError("is not a number")
            text = text.replace(grouped[1], "")
        value = float(text.replace(",", "."))
        if not math.isfinite(value):
            raise ValueError("is too large")
        return value

    def seconds(self, text: str) -> float:
        if _SIMPLE.fullmatch(text) and "." in self._decimal_marks:
            return float(text)
        text = _plain_text(text)
        if clock := _CLOCK.fullmatch(text):
            hours, minutes, seconds = (float(n.replace(",", ".")) for n in clock.groups("0"))
            return round(hours * 3600 + minutes * 60 + seconds, 9)
        text = re.sub(r"(?<=\d) ?(?:s|secs?|seconds)$", "", text)
        if not (_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text)):
            raise ValueError("is not a time. Write seconds, M:SS or H:MM:SS")
        return self.count(text)

    def count(self, text: str, usually_whole: bool = False) -> float:
        """A number of frames or milliseconds, which has no form of its own as a time has."""
        if (value := self.number(text, usually_whole)) < 0:
            raise ValueError("is negative")
        return value

    def rate(self, text: str) -> float:
        """Frames a second: 25, "25 fps" or, as FFmpeg prints it, 30000/1001."""
        frames, _, seconds = _plain_text(text).lower().removesuffix("fps").partition("/")
        value = self.number(frames) / (self.number(seconds or "1") or math.inf)
        if value <= 0:
            raise ValueError("must be above 0")
        return value

    def like(self, text: str) -> float | None:
        """The time that a cell might be, however it is meant."""
        digits = re.fullmatch(r"(\d[\d:;.,' ]*?) ?[a-z]{0,7}", _plain_text(text[:40]))
        try:
            return self.seconds(digits[1]) if digits else None
        except ValueError:
            return 0.0


def _plain_text(cell: str) -> str:
    """East Asian keyboards type digits, points and colons at full width."""
    return tidy(cell if cell.isascii() else unicodedata.normalize("NFKC", cell))
