"""The table per camera, which ends every run."""

from collections.abc import Collection

import pandas as pd
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from viewaug.evaluation.metrics import Metrics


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
    columns = [
        Column(Text(str(name).replace("_", " ")), justify="right", overflow="fold")
        for name in frame.columns
    ]
    table = Table(*columns, title=Text(title) if title else None)
    for row in frame.itertuples(index=False):
        table.add_row(*(Text(f"{c:.3f}" if isinstance(c, float) else str(c)) for c in row))
    Console().print(table)
