"""A manifest: what `import` writes, and the CSV form of predicted events."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from viewaug.annotations.annotation import Annotation, Timelines
from viewaug.annotations.label_file import LabelFile
from viewaug.data.clip import BOX, Intrinsics
from viewaug.data.readers.manifest.columns import is_header as is_header
from viewaug.data.readers.manifest.rows import RowParser
from viewaug.data.readers.manifest.sheet import Sheet
from viewaug.data.split import write_table
from viewaug.terminal import bulleted

NAME = "table"
_ALWAYS = ("video", "label", "view", "subject", "start", "end")
_COLUMNS = (*_ALWAYS, "start_frame", "end_frame", "preceded_by", "fps", "track", *BOX, "score")


def read(sheet: Sheet, file: LabelFile) -> Iterator[Annotation]:
    parser = RowParser(file.path, sheet, file.videos.find, fps=file.fps)
    if parser.columns.keys() & {"depth", *Intrinsics._fields}:
        raise file.fault("this manifest's depth or intrinsics would be lost. Train on it as it is.")
    for row, cells in sheet.rows:
        if clip := parser.parse(f"row {row}", cells):
            named = parser.named(cells)
            view, track = named.get("view", ""), named.get("track", "")
            times = clip.start, clip.end
            yield Annotation(
                clip.video, clip.label, *times, clip.subject, view, clip.box, track, fps=clip.fps
            )
    if parser.faults:
        raise file.fault(f"{len(parser.faults):,} bad rows:{bulleted(parser.faults, 20)}")


def write(timelines: Timelines, path: Path) -> None:
    write_manifest([event for events in timelines.values() for event in events], path)


def write_manifest(annotations: Sequence[Annotation], path: Path) -> None:
    """Columns that no row fills are left out, except those that a user may want to fill."""
    folder = os.path.join(os.path.abspath(path.parent), "")  # noqa: PTH100, PTH118
    first_view = "1" if any(a.view for a in annotations) else None
    rows = [
        (
            *(_as_listed(a.video, folder), a.label, a.view or first_view, a.subject or None),
            *((None, None, a.start, a.end) if a.in_frames else (a.start, a.end, None, None)),
            "|".join(_as_listed(video, folder) for video in a.preceded_by) or None,
            *(a.fps, a.track or None, *(a.box or [None] * 4), a.score),
        )
        for a in annotations
    ]
    table = pd.DataFrame(rows, columns=list(_COLUMNS))
    table = table.astype({"start_frame": "Int64", "end_frame": "Int64"}).round(6)
    write_table(table[[c for c in _COLUMNS if c in _ALWAYS or table[c].notna().any()]], path)


def _as_listed(video: Path, folder: str) -> str:
    """Relative if it lies under the manifest's folder, so that the two can move together."""
    name = os.path.abspath(video).removeprefix(folder).replace(os.sep, "/")  # noqa: PTH100
    return f"./{name}" if name[0] in "~#'\"=+-@ " else name
