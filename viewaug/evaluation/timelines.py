"""True and predicted events as one table, and its scores for each camera."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from viewaug.data.clip import Clip, grouped
from viewaug.data.names import in_order
from viewaug.data.protocol.untrimmed import Stretch, span_of
from viewaug.data.split import read_table
from viewaug.errors import UserError
from viewaug.events.metrics import OVERLAP, PREDICTED, SCANNED, TRUE, match, score_events
from viewaug.events.prediction import Event

FIGURES = ("precision", "recall", "f1", "mAP", "false_alarms_per_hour")
CAPTION = f"A predicted event is right if it overlaps a true one of its class by {OVERLAP:g}."
_COLUMNS = ["video", "view", "stretch", "row", "label", "start", "end", "score", "matched"]


def true_events(clips: Sequence[Clip]) -> list[Event]:
    """Rows of one class and person that overlap, as sliding windows do, are one event."""
    events: list[Event] = []
    for (label, _, box), own in grouped(clips, lambda c: (c.label, c.subject, c.box)).items():
        spans: list[tuple[float, float]] = []
        for start, end in sorted(map(span_of, own)):
            if spans and start < spans[-1][1] - 1e-3:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        events += [Event(start, end, label, 1.0, box=box) for start, end in spans]
    return sorted(events, key=lambda event: event.start)


def event_table(timelines: Iterable[tuple[Stretch, Sequence[Event]]]) -> pd.DataFrame:
    """For each stretch and the events found in it: a row, and one for each true or found event."""
    rows: list[tuple[Any, ...]] = []
    for number, (stretch, predicted) in enumerate(timelines, 1):
        place, true = (
            (str(stretch.clip.video), stretch.clip.view, number),
            true_events(stretch.events),
        )
        matches = match(true, predicted)
        rows.append((*place, SCANNED, "", *stretch.span, None, False))
        for own, e in enumerate(true):
            rows.append((*place, TRUE, e.label, e.start, e.end, None, own in matches))
        for own, e in zip(matches, predicted, strict=True):  # type: ignore[assignment]
            rows.append((*place, PREDICTED, e.label, e.start, e.end, e.score, own is not None))
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"score": float, "matched": bool})


def read_events(path: Path) -> pd.DataFrame:
    try:
        table = read_table(path)[_COLUMNS].replace({"score": {"": "nan"}})
        table = table.astype({"stretch": int, "start": float, "end": float, "score": float})
    except (OSError, ValueError, KeyError) as error:
        raise UserError(f"{path} is missing or damaged. Copy the run's whole folder.") from error
    return table.assign(matched=table["matched"] == "True")


def event_metrics(table: pd.DataFrame, cameras: dict[str, list[str]]) -> dict[str, Any]:
    """`events` of metrics.json. `cameras` has those that "seen" and "unseen" pool."""
    view = table["view"]
    pooled = {side: table[view.isin(own)] for side, own in cameras.items()}
    return {
        "overlap": OVERLAP,
        "views": {name: score_events(table[view == name]) for name in in_order(view)},
        **{side: score_events(rows) if len(rows) else None for side, rows in pooled.items()},
    }


def events_by_camera(events: dict[str, Any], seen_views: Collection[str]) -> pd.DataFrame:
    """A row for each camera of `event_metrics`, and rows named `all` that pool them."""
    rows = [(v, "seen" if v in seen_views else "unseen", own) for v, own in events["views"].items()]
    rows += [("all", side, events[side]) for side in ("seen", "unseen") if events[side]]
    cells = [(view, side, own["events"], *map(own.get, FIGURES)) for view, side, own in rows]
    return pd.DataFrame(cells, columns=["camera", "kind", "events", *FIGURES])
