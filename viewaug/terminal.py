"""Messages and progress bars. They go to standard error; standard output is for results."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def say(message: str) -> None:
    """Print a line without tearing a progress bar."""
    tqdm.write(message, file=sys.stderr)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate with a progress bar, which appears only once the work has taken a second."""
    interval = 0.1 if sys.stderr.isatty() else 30  # Keeps a job's log file short.
    yield from tqdm(items, description, total=total, delay=1, mininterval=interval, maxinterval=60)
