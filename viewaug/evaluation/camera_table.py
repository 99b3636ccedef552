"""The table per camera, which ends every run."""

from collections.abc import Collection

import pandas as pd
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from viewaug.evaluation.metrics import Metrics

_WHOLE = len("+100.0 ± 10.0")


def camera_table(metrics: Metrics, seen_views: Collection[str]) -> pd.DataFrame:
    """A row for each camera, then the pooled rows for seen and unseen cameras."""
    rows = [
        {"camera": view, "kind": "seen" if view in seen_views else "unseen", **scores}
        for view, scores in metrics["views"].items()
    ]
    pooled = {"seen": metrics["seen"], "unseen": metrics["unseen"]}
    rows += [{"camera": "all", "kind": kind, **scores} for kind, scores in pooled.items() if scores]
    return pd.DataFrame(rows)


def print_table(frame: pd.DataFrame, title: str | None = None) -> None:
    """Print on standard output. Cells are plain text, whatever markup they resemble."""
    cells = frame.map(lambda cell: f"{cell:.3f}" if isinstance(cell, float) else str(cell))
    columns = [_column(str(name).replace("_", " "), list(cells[name])) for name in cells]
    table = Table(*columns, title=title and Text(title), box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1))
    for row in cells.itertuples(index=False):
        table.add_row(*map(Text, row))
    Console().print(table)


def _column(heading: str, cells: list[str]) -> Column:
    """In a narrow terminal, headings and long names wrap, and scores stay whole."""
    width = max(map(cell_len, [*cells, *heading.split()]))
    if width > _WHOLE:
        return Column(Text(heading), overflow="fold")
    return Column(Text(heading), justify="right", width=width)
