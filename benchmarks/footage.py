"""Real clips on which no setting of the pretrained models was chosen."""

from pathlib import Path

import pandas as pd

from viewaug.data.clip import Clip


def film_clips(data: Path, count: int) -> list[Clip]:
    """HMDB's clips from the front and the back, spread evenly over its classes."""
    folder = data / "hmdb_views"
    rows = pd.read_csv(folder / "manifest.csv").query("view in ('front', 'back')")
    rows = rows.iloc[[number * len(rows) // count for number in range(count)]]
    return [Clip(folder / row.video, row.label, row.view) for row in rows.itertuples()]
