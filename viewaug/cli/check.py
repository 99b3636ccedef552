"""`viewaug check`: what was found, what is wrong, and the split. No model, no network."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from viewaug.cli.launch import launch
from viewaug.data.names import in_order
from viewaug.data.split import Split
from viewaug.jobs.check import Durations, check

_MEASURES: dict[str, Callable[[list[float]], float]] = {
    "shortest": min,
    "median": median,
    "longest": max,
    "total": sum,
}


def main(arguments: list[str]) -> None:
    launch(partial(check, show=show), arguments)


def show(split: Split, durations: Durations) -> None:
    console = Console()
    console.print(_counts(split, "view", "Camera"))
    console.print(_counts(split, "label", "Class"))
    if durations:  # A dataset of skeletons has no files to measure.
        console.print(_durations(durations))


def _durations(by_class: Durations) -> Table:
    """A wrong unit, or segments that run to the ends of their files, show here at a glance."""
    numbers = [Column(name, justify="right", no_wrap=True) for name in _MEASURES]
    table = Table(Column("Duration (s)", overflow="fold"), *numbers, box=box.SIMPLE)
    for name in in_order(by_class):
        table.add_row(Text(name), *(f"{of(by_class[name]):,.2f}" for of in _MEASURES.values()))
    return table


def _counts(split: Split, field: str, heading: str) -> Table:
    """Clips in each part of the split, for each value of a clip's `field`."""
    parts = [Counter(map(attrgetter(field), clips)) for clips in split.parts.values()]
    parts.append(sum(parts, Counter()))
    numbers = [
        Column(name, f"{part.total():,}", justify="right", no_wrap=True)
        for name, part in zip([*split.parts, "all"], parts, strict=True)
    ]
    names = Column(heading, "all", overflow="fold")
    table = Table(names, *numbers, "", box=box.SIMPLE, show_footer=True)
    absent = "unseen" if field == "view" else "not in training"
    for name in in_order(parts[-1]):
        note = "" if parts[0][name] else absent
        table.add_row(Text(name), *(f"{part[name]:,}" for part in parts), note)
    return table
