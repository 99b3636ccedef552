"""From a manifest's rows to clips."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

from viewaug.data.clip import BOX, Clip, Intrinsics
from viewaug.data.names import tidy
from viewaug.data.readers.manifest.columns import (
    TIMES,
    Column,
    Unit,
    find_columns,
    without_unit,
)
from viewaug.data.readers.manifest.numbers import Numbers
from viewaug.data.readers.manifest.sheet import Sheet
from viewaug.data.split import as_written
from viewaug.errors import UserError
from viewaug.perception.route import Box
from viewaug.video.decode import probe
from viewaug.video.frame_clock import FrameClock

T = TypeVar("T")

ONLY_CAMERA = "camera"
"""The view of every clip in a table that names none."""

_NUMERIC = (*TIMES, *Intrinsics._fields, *BOX, "fps")


class RowParser:
    """Turns rows into clips, and collects what is wrong with the others."""

    def __init__(
        self,
        table: Path,
        sheet: Sheet,
        locate: Callable[[str], Path],
        depth_registered: bool = False,
        fps: float | None = None,
    ) -> None:
        self._sheet, self._locate = sheet, locate
        self._registered, self._fps = depth_registered, fps
        self.columns = find_columns(table, sheet)
        numeric = [column.at for name, column in self.columns.items() if name in _NUMERIC]
        cells = (row[at] for at in numeric for _, row in sheet.rows if at < len(row))
        self.numbers = Numbers(cells, sheet.delimiter)
        self._positions = {name: column.at for name, column in self.columns.items()}
        views = "view" in self.columns and any(self.named(row).get("view") for _, row in sheet.rows)
        self._usual_view = "" if views else ONLY_CAMERA
        self._has_times = bool(self.columns.keys() & {*TIMES, "preceded_by"})
        self._has_intrinsics = bool(self.columns.keys() & Intrinsics._fields)
        self._has_box = bool(self.columns.keys() & BOX)
        self._tidy = cache(tidy)
        self._clock_of = cache(partial(_or_fault, FrameClock.of))
        self._info_of = cache(partial(_or_fault, probe))
        self.faults: list[str] = []

    def named(self, cells: list[str]) -> dict[str, str]:
        """A row's cells by the names of their columns."""
        return {
            n: as_written(cells[at].strip()) for n, at in self._positions.items() if at < len(cells)
        }

    def parse(self, origin: str, cells: list[str]) -> Clip | None:
        if problem := self._misshapen(cells):
            self.faults.append(f"{origin}: {problem}.")
            return None
        row = self.named(cells)
        label = self._tidy(row.get("label", ""))
        view = self._tidy(row.get("view", "")) or self._usual_view
        problems = [] if label else ["label is empty"]
        if not view:
            problems.append("view is empty")
        if not row.get("video") and not row.get("depth"):
            problems.append("video is empty")
        depth = _cell(row, problems, "depth", self._locate)
        video = _cell(row, problems, "video", self._locate) or depth
        fps = _cell(row, problems, "fps", self.numbers.rate)
        start = end = None
        if video and self._has_times:
            start, end = self._segment(row, problems, video, fps)
        intrinsics = self._intrinsics(row, problems) if self._has_intrinsics else None
        box = self._box(row, problems) if self._has_box else None
        if problems or video is None:
            name = f" ({row['video']})" if video and row.get("video") else ""
            self.faults.append(f"{origin}{name}: {'; '.join(problems)}.")
            return None
        subject = self._tidy(row.get("subject", ""))
        registered = self._registered and depth is not None
        footage = depth, registered, intrinsics
        return Clip(video, label, view, subject, start, end, *footage, origin, fps, box=box)

    def _box(self, row: dict[str, str], problems: list[str]) -> Box | None:
        if not any(row.get(name) for name in BOX):
            return None
        with suppress(ValueError):
            left, top, right, bottom = (self.numbers.number(row.get(name, "")) for name in BOX)
            if 0 <= left < right <= 1 and 0 <= top < bottom <= 1:
                return left, top, right, bottom
        problems.append(f"{', '.join(BOX)} must be shares of the frame, from 0 to 1, in order")
        return None

    def _segment(
        self, row: dict[str, str], problems: list[str], video: Path, fps: float | None
    ) -> tuple[float | None, float | None]:
        names = [name if row.get(name) else f"{name}_frame" for name in TIMES]
        first, last, _ = (row.get(name) for name in names)
        start, end, duration = (
            _cell(row, problems, name, partial(self._seconds, self.columns[name], video, fps))
            if row.get(name)
            else None
            for name in names
        )
        if end is not None and end <= (start or 0):
            problems.append(f"end {last} is not after start {first or 0}")
        if duration is not None and not last:
            end = round((start or 0) + duration, 9)
            if not duration:
                problems.append("duration is 0")
        if before := _cell(row, problems, "preceded_by", self._total_length):
            start, end = max(round((start or 0) - before, 6), 0), end and round(end - before, 6)
            if end is not None and end <= 0:
                problems.append(f"it ends within the videos that precede it, of {before:g} s")
        return start, end

    def _total_length(self, videos: str) -> float:
        total = 0.0
        for name in videos.split("|"):
            if isinstance(info := self._info_of(self._locate(name.strip()), self._fps), str):
                raise ValueError(f"has a length that is unknown: {info}")
            total += info.duration
        return total

    def _seconds(self, column: Column, video: Path, fps: float | None, text: str) -> float:
        unit = column.unit
        if unit is Unit.SECONDS or (unit is Unit.MINUTES and ":" in text):
            return self.numbers.seconds(text)
        count = self.numbers.count(without_unit(text, unit), unit is not Unit.MINUTES)
        if unit is not Unit.FRAMES:
            return round(count * 60 if unit is Unit.MINUTES else count / 1000, 9)
        if not count.is_integer():
            raise ValueError("is not a whole number of frames")
        clock = FrameClock(fps) if fps else self._clock_of(video, self._fps)
        if isinstance(clock, str):
            raise ValueError(f"counts frames at a rate that is unknown: {clock}")
        return clock.time(count + column.inclusive)

    def _intrinsics(self, row: dict[str, str], problems: list[str]) -> Intrinsics | None:
        given = [name for name in Intrinsics._fields if row.get(name)]
        cells = (_cell(row, problems, name, self.numbers.number) for name in given)
        camera = [number for number in cells if number is not None]
        if 0 < len(given) < 4:
            problems.append("give all of fx, fy, cx and cy, or none")
        if len(camera) == 4 and min(camera[:2]) <= 0:
            problems.append("fx and fy must be positive, in pixels")
        return Intrinsics(*camera) if len(camera) == 4 else None

    def _misshapen(self, cells: list[str]) -> str | None:
        columns, delimiter = self._sheet.header, self._sheet.delimiter
        if not delimiter:
            return None
        if "".join(cells[len(columns) :]).strip():
            return (
                f"it has {len(cells)} cells under {len(columns)} columns. "
                f"Put quotes around any cell that contains {delimiter!r}"
            )
        for cell in cells:
            if "\n" in cell and cell.partition("\n")[2].count(delimiter) >= len(columns) - 1:
                return "an unclosed quote swallows the rows below it"
        return None


def _cell(
    row: dict[str, str], problems: list[str], name: str, convert: Callable[[str], T]
) -> T | None:
    """The value of a cell. What is wrong with it is added to `problems`."""
    if text := row.get(name):
        try:
            return convert(text)
        except ValueError as error:
            problems.append(f"{name} '{text}' {error}")
    return None


def _or_fault(
    measure: Callable[[Path, float | None], T], video: Path, folder_fps: float | None
) -> T | str:
    try:
        return measure(video, folder_fps)
    except UserError as error:
        return str(error).removesuffix(".")
