"""Messages and progress. They go to standard error; standard output is for results."""

import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from operator import length_hint
from time import monotonic
from typing import Self, TypeVar

from tqdm import tqdm

T = TypeVar("T")

LONG = 45.0
"""Seconds from which a stage's time is announced. Early estimates of a minute can be this low."""
_SAMPLE = 3.0
"""Seconds of work from which a pace is taken."""
_BAR_DELAY, _LOG_INTERVAL = 1.0, 30.0


def say(message: str) -> None:
    """Print a line without tearing a progress bar."""
    tqdm.write(message, file=sys.stderr)


def bulleted(items: Sequence[object], limit: int | None = None) -> str:
    """One indented line per item, to follow a sentence."""
    lines = [f"\n  {item}" for item in items[:limit]]
    more = f"\n  and {len(items) - len(lines):,} more" if len(items) > len(lines) else ""
    return "".join(lines) + more


def report_left_out(items: Sequence[object], what: str) -> None:
    if items:
        say(f"Left out {len(items):,} {what}:{bulleted(items, limit=5)}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return counted(round(seconds), "second")
    return f"{seconds / 60:.0f} minutes" if seconds < 5400 else f"{seconds / 3600:.1f} hours"


class Progress:
    """A stage of work: a bar on a terminal, and a line now and then in a log. Threads may share it.

    A long stage says what it will take as soon as its pace is known, and again if that doubles.
    """

    def __init__(
        self, description: str, total: int | None, done: int = 0, size: str | None = None
    ) -> None:
        """`size` says what the total stands for, as in "724 clips"."""
        self.description, self.total, self.done, self._size = description, total, done, size
        self.note = ""
        """Shown after the figures."""
        self.hidden = False
        self._began = self._logged = monotonic()
        self._first: tuple[float, int] | None = None
        self._announced = LONG / 2
        self._bar: tqdm | None = None
        self._terminal, self._lock = sys.stderr.isatty(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def update(self, steps: int = 1) -> None:
        with self._lock:
            self.done, now = self.done + steps, monotonic()
            self._first = self._first or (now, self.done)
            if self.hidden or now - self._began < _BAR_DELAY:
                return
            left = self._left(now, *self._first)
            if left and (whole := now - self._began + left) > 2 * self._announced:
                size = self._size or f"{self.total:,} steps"
                say(f"{self.description} will take about {duration(whole)}, for {size}.")
                self._announced, self._logged = whole, now
            if self._terminal:
                self._draw()
            elif now - self._logged >= _LOG_INTERVAL:
                self._log(left)
                self._logged = now

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _left(self, now: float, since: float, done: int) -> float | None:
        """Seconds. The first step also loads and compiles, so it counts only if it is very slow."""
        if not self.total or self.done >= self.total:
            return None
        if self.done > done and now - since >= _SAMPLE:
            return (self.total - self.done) * (now - since) / (self.done - done)
        if self.done == done > 0 and now - self._began > LONG / 2 and self.total < 10 * done:
            return (self.total - done) * (now - self._began) / done
        return None

    def _draw(self) -> None:
        if self._bar is None:
            self._bar = tqdm(None, self.description, self.total, initial=self.done, miniters=1)
        self._bar.total = self.total
        self._bar.set_postfix_str(self.note, refresh=False)
        self._bar.update(self.done - self._bar.n)

    def _log(self, left: float | None) -> None:
        done = f"{self.done / self.total:.0%}" if self.total else f"{self.done:,} done"
        facts = [done, f"about {duration(left)} left" if left else None, self.note]
        say(f"{self.description}: {', '.join(filter(None, facts))}")


def progress(
    items: Iterable[T], description: str, total: int | None = None, size: str | None = None
) -> Iterator[T]:
    """Iterate as a `Progress`."""
    with Progress(description, total or length_hint(items) or None, size=size) as stage:
        for item in items:
            yield item
            stage.update()
