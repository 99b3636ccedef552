"""The cells of a table as text, from a delimited file or a workbook, however it was saved."""

import csv
import datetime
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from viewaug.data.names import tidy
from viewaug.errors import UserError

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
_HEADER_WITHIN = 100
_DELIMITERS = ",;\t|"

Row = tuple[int, list[str]]
"""A row's number in a spreadsheet, and its cells."""
IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Sheet:
    above: list[Row]
    """Titles and notes that precede the header."""
    header: list[str]
    rows: list[Row]
    """Each row below the header that is not blank."""
    delimiter: str = ""
    """Empty for a workbook."""
    title: str = ""


def read_sheets(
    path: Path, is_header: IsHeader, encoding: str = "utf-8-sig", remedy: str = ""
) -> list[Sheet]:
    """The sheets that have such a header. `remedy` is one more for text in another encoding."""
    try:
        check_size(path, path.stat().st_size, MAX_BYTES, "bytes")
        if zipfile.is_zipfile(path):
            return _from_workbook(path, is_header)
        return _from_text(path, read_text(path, encoding, remedy), is_header)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror or error}.") from error


def read_text(path: Path, encoding: str = "utf-8-sig", remedy: str = "") -> str:
    try:
        return path.read_text(encoding)
    except (UnicodeError, LookupError) as error:
        raise UserError(
            f"{path} is not text in {encoding} ({error}). Save it as UTF-8, which Excel calls "
            f"'CSV UTF-8', or a table as .xlsx{remedy}."
        ) from error


def words(heading: str) -> str:
    """A heading in plain lower-case words: "startTime (s)" is "start time s"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tidy(heading[:100]))
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def check_size(path: Path, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UserError(
            f"{path} is too large: the limit for a file of labels is {limit:,} {unit}. "
            "Check that it is the right file, or list fewer clips in it."
        )


def _from_text(path: Path, text: str, is_header: IsHeader) -> list[Sheet]:
    check_size(path, text.count("\n"), MAX_ROWS, "rows")
    lines = io.StringIO(text)
    for delimiter in _DELIMITERS:
        lines.seek(0)
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        numbered = enumerate(rows, start=1)
        try:
            top = _top(numbered, is_header)
        except csv.Error:
            continue
        if top:
            try:
                return [replace(top, rows=_body(numbered, top.header), delimiter=delimiter)]
            except csv.Error as error:
                raise UserError(
                    f"{path}, line {rows.line_num}: {error}. Look above it for an unclosed quote."
                ) from error
    return []


def _from_workbook(path: Path, is_header: IsHeader) -> list[Sheet]:
    import openpyxl  # Slow to import, and seldom needed.

    sheets = []
    try:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_size(path, unpacked, MAX_BYTES, "bytes when unpacked")
        with path.open("rb") as file:
            for page in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                page.reset_dimensions()  # The stated size is often wrong.
                rows = ([_as_shown(cell) for cell in row] for row in page.iter_rows())
                numbered = enumerate(rows, start=1)
                if page.sheet_state == "visible" and (top := _top(numbered, is_header)):
                    body = _body(islice(numbered, MAX_ROWS), top.header)
                    check_size(path, MAX_ROWS + any(any(r) for _, r in numbered), MAX_ROWS, "rows")
                    sheets.append(replace(top, rows=body, title=page.title))
    except UserError:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not a sound .xlsx file ({error}). Save it again.") from error
    return sheets


def _as_shown(cell: Any) -> str:
    """What the user sees: Excel stores a typed 1:30 as 90 minutes, and 007 as 7."""
    value = cell.value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        if "s" not in cell.number_format.lower():
            minutes, seconds = divmod(minutes + seconds / 60, 60)
        return f"{minutes:.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        zeros = len(cell.number_format) if set(cell.number_format) == {"0"} else 0
        return str(int(value)).zfill(zeros)
    return "" if value is None else str(value)


def _top(numbered: Iterator[Row], is_header: IsHeader) -> Sheet | None:
    """Consume rows up to the header."""
    above: list[Row] = []
    for row, cells in islice(numbered, _HEADER_WITHIN):
        if is_header(cells):
            return Sheet(above, cells, [])
        above.append((row, cells))
    return None


def _body(numbered: Iterator[Row], header: list[str]) -> list[Row]:
    """Rows without the blank ones, comments, and the headers of tables pasted below."""
    names = list(map(_plain, header))
    at = next(at for at, name in enumerate(names) if name)
    rows = []
    for row, cells in numbered:
        filled = list(filter(str.strip, cells))
        comment = len(filled) == 1 and filled[0].startswith("#")
        alike = len(cells) > at and _plain(cells[at]) == names[at]
        if filled and not comment and not (alike and list(map(_plain, cells)) == names):
            rows.append((row, cells))
    return rows


def _plain(cell: str) -> str:
    return cell.strip("\ufeff \xa0").lower()
