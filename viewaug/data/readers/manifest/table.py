"""Finding a manifest, and reading all of its rows."""

from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.names import tidy
from viewaug.data.readers.manifest.columns import is_header
from viewaug.data.readers.manifest.paths import Locator
from viewaug.data.readers.manifest.rows import RowParser
from viewaug.data.readers.manifest.sheet import Sheet, read_sheets
from viewaug.data.spelling import in_one_spelling
from viewaug.data.survey.verify import BadRows
from viewaug.errors import UserError, require
from viewaug.terminal import bulleted, say

_OTHER_ENCODING = ", or name its encoding, as in data.encoding=cp1252 or data.encoding=utf-16"


def find_table(root: Path) -> Path | None:
    """`root` itself, or the manifest in that folder."""
    candidates = (root, root / "manifest.csv", root / "manifest.tsv", root / "manifest.xlsx")
    return next((path for path in candidates if path.is_file()), None)


def read_manifest(
    root: Path,
    depth_registered: bool = False,
    encoding: str = "utf-8-sig",
    fps: float | None = None,
) -> list[Clip]:
    """Raises BadRows with every fault at once. `fps` is for frame folders whose row gives none."""
    table = find_table(root)
    if table is None:
        raise UserError(
            f"There is no manifest at {root}. Set data.root to a CSV, TSV or .xlsx table with the "
            "columns video and label, or to a folder that holds manifest.csv."
        )
    declared = isinstance(depth_registered, bool)
    require(declared, "data.depth_registered", "true or false", depth_registered)
    sheet, locator = _only_sheet(table, str(encoding)), Locator(table.parent)
    parser = RowParser(table, sheet, locator.locate, depth_registered, fps)
    clips = [clip for row, cells in sheet.rows if (clip := parser.parse(f"row {row}", cells))]
    if moved := [f"{old} is {new}" for new, old in locator.moved.items()]:
        say(f"Found {len(moved):,} Windows paths under the manifest's folder:{bulleted(moved, 3)}")
    clips = in_one_spelling(clips)
    _report_repeats(clips)
    if parser.faults:
        raise BadRows(parser.faults, clips)
    return clips


def _only_sheet(table: Path, encoding: str) -> Sheet:
    sheets = read_sheets(table, is_header, encoding, _OTHER_ENCODING)
    if not sheets:
        filled = read_sheets(table, any, encoding)
        begins = f" It begins: {', '.join(filled[0].header)[:100]!r}." if filled else ""
        raise UserError(
            f"{table} has no header with the columns video and label.{begins} Name those "
            "columns, and optionally view, subject, start and end. If an annotation tool wrote "
            "the file, convert it with `viewaug import`."
        )
    if len(sheets) > 1:
        titles = ", ".join(sheet.title for sheet in sheets)
        raise UserError(f"{table} has a manifest on each of {titles}. Keep one sheet.")
    if not sheets[0].rows:
        raise UserError(f"{table} has a header but no rows. Add one row for each clip.")
    if {"behavior", "behavioral category"} <= {tidy(cell).lower() for cell in sheets[0].header}:
        raise UserError(
            f"{table} is an export of BORIS, whose times run on from one video to the next. "
            "Convert it with `viewaug import`."
        )
    return sheets[0]


def _report_repeats(clips: list[Clip]) -> None:
    first: dict[object, Clip] = {}
    repeats = [
        f"{clip.origin} repeats {earlier.origin}"
        for clip in clips
        if (earlier := first.setdefault(_shown(clip), clip)) is not clip
    ]
    if repeats:
        say(f"{len(repeats):,} rows list the same footage again:{bulleted(repeats, 5)}")


def _shown(clip: Clip) -> object:
    return str(clip.video), clip.start or 0, clip.end, clip.box
