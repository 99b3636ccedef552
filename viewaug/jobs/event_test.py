"""Finding the events in a test's untrimmed recordings, as `predict` would."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from viewaug.data.protocol.untrimmed import Stretch
from viewaug.data.split import Split
from viewaug.evaluation.timelines import event_table
from viewaug.events.finder import EventFinder, Recogniser
from viewaug.events.prediction import Event
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.timeline import scan
from viewaug.terminal import duration, progress


def found_events(
    model: Callable[[], Recogniser], dataset: Dataset, split: Split
) -> pd.DataFrame | None:
    """An `event_table`, or None if the test has only trimmed clips."""
    if not (dataset.settings.events.score and (stretches := dataset.stretches(split, "test"))):
        return None
    recogniser = model()

    def events_in(stretch: Stretch) -> list[Event]:
        return scan(EventFinder(recogniser), replace(stretch.clip, box=None))

    size = f"{duration(sum(own.span[1] - own.span[0] for own in stretches))} of video"
    shown = progress(stretches, "Finding events", size=size)
    return event_table((stretch, events_in(stretch)) for stretch in shown)
