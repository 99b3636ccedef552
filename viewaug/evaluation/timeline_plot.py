"""True and predicted timelines, one above the other."""

from pathlib import Path

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from viewaug.data.names import in_order
from viewaug.events.metrics import PREDICTED, SCANNED, TRUE

MOST_STRETCHES = 12
_MOST_NAMED = 40


def draw_timelines(table: pd.DataFrame) -> Figure:
    """The stretches of an `event_table` with the most errors, taking the cameras in turn."""
    wrong = ((table["row"] != SCANNED) & ~table["matched"]).groupby(table["stretch"]).sum()
    views = table.groupby("stretch")["view"].first()
    turns = wrong.groupby(views).rank(method="first", ascending=False)
    shown = table[table["stretch"].isin(turns.nsmallest(MOST_STRETCHES).index)]
    labels = in_order(shown.loc[shown["row"] != SCANNED, "label"])
    palette = matplotlib.colormaps["tab10" if len(labels) <= 10 else "tab20"]
    colours = {label: palette(number % palette.N) for number, label in enumerate(labels)}

    stretches = [rows for _, rows in shown.groupby("stretch")]
    with matplotlib.rc_context({"text.parse_math": False}):  # A class may be called "$5".
        figure = Figure((10, 0.9 + 1.05 * len(stretches)), layout="constrained")
        grid = figure.subplots(len(stretches), squeeze=False)[:, 0]
        for axes, rows in zip(grid, stretches, strict=True):
            _draw(axes, rows, colours)
        grid[-1].set_xlabel("seconds")
        named = labels[:_MOST_NAMED]
        handles = [*(Patch(color=colours[n]) for n in named), Patch(fill=False, hatch="////")]
        names = [*named, "missed, or a false alarm"]
        figure.legend(handles, names, loc="outside upper center", ncols=6, frameon=False)
    return figure


def _draw(axes: Axes, rows: pd.DataFrame, colours: dict[str, tuple]) -> None:
    scanned = rows[rows["row"] == SCANNED].iloc[0]
    for height, kind in enumerate((PREDICTED, TRUE)):
        for matched, own in rows[rows["row"] == kind].groupby("matched"):
            axes.broken_barh(
                list(zip(own["start"], own["end"] - own["start"], strict=True)),
                (height - 0.4, 0.8),
                facecolors=[colours[label] for label in own["label"]],
                edgecolor="white" if matched else "black",
                linewidth=0.5,
                hatch=None if matched else "////",
            )
    axes.set(xlim=(scanned["start"], scanned["end"]), ylim=(-0.6, 1.6))
    axes.set_yticks([0, 1], [PREDICTED, TRUE])
    axes.set_title(f"{Path(scanned['video']).name}, camera {scanned['view']}", loc="left", size=9)
    axes.spines[["top", "right", "left"]].set_visible(False)
