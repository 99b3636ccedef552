"""Finding the events in a test's untrimmed recordings, as `predict` would."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from viewaug.data.protocol.untrimmed import Stretch
from viewaug.data.split import Split
from viewaug.evaluation.timelines import event_table
from viewaug.events.crowd import CrowdFinder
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

    size = f"{duration(sum(own.span[1] - own.span[0] for own in stretches))} of video"
    shown = progress(stretches, "Finding events", size=size)
    return event_table((stretch, events_in(recogniser, stretch)) for stretch in shown)


def events_in(model: Recogniser, stretch: Stretch) -> list[Event]:
    """Where the labels have boxes, everybody is followed."""
    finder = CrowdFinder if any(event.box for event in stretch.events) else EventFinder
    start, end = stretch.span
    return scan(finder(model.within(end - start)), replace(stretch.clip, box=None))
