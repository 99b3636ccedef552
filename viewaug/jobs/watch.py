"""`viewaug.watch`: the events of a stream, as they happen."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from viewaug.devices import running_on
from viewaug.errors import UserError, require_between
from viewaug.events.crowd import CrowdFinder
from viewaug.events.finder import EventFinder
from viewaug.events.prediction import Event
from viewaug.jobs.run import Place, Run, load
from viewaug.video.live.pictures import Frame
from viewaug.video.live.source import Named, Source
from viewaug.video.live.stream import TIMEOUT, Stream
from viewaug.video.urls import is_url

_HURRY = 0.3
"""Seconds of lag from which windows are skipped. Frames are dropped only if that is not enough."""


@dataclass(frozen=True, kw_only=True)
class Unwatched:
    """A gap in a stream. It comes twice like an `Event`, and has no label."""

    start: float
    end: float | None
    label: None = None
    score: None = None
    gap: str
    """Its cause."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Watch(Iterator[Event | Unwatched]):
    """However the stream ends, every event that has begun is ended before any error is raised.

    The source is released when the iteration ends, or when this is stopped or dropped.
    """

    def __init__(
        self, run: Run, source: Source, people: bool, timeout: float, retry: float
    ) -> None:
        self._device, self._interrupted = run.device, False
        with running_on(run.device):
            live = source.kind != "pipe"
            finder = run.finder(people, live)
            if live:
                finder.warm_up()
        self._stream = Stream(source, finder.rate, finder.side, timeout, retry)
        self._notices = _notices(self._stream, finder)

    def __next__(self) -> Event | Unwatched:
        with running_on(self._device), _on_interrupt(self._interrupt):
            if notice := next(self._notices, None):
                return notice
        raise KeyboardInterrupt if self._interrupted else StopIteration

    def stop(self) -> None:
        """End the open events, and then the iteration. Any thread may call it."""
        self._stream.stop()

    def _interrupt(self) -> None:
        self._interrupted = True
        self.stop()


def _notices(stream: Stream, finder: EventFinder | CrowdFinder) -> Iterator[Event | Unwatched]:
    begun: dict[int | None, Event] = {}
    last = 0.0

    def noted(events: list[Event]) -> list[Event]:
        begun.update({event.person: event for event in events})
        for person in [person for person, event in begun.items() if event.end is not None]:
            del begun[person]
        return events

    def flush() -> list[Event]:
        """An event that lasts through the last picture ends where the footage does."""
        end = round(stream.end if stream.end > last else last + 1 / finder.rate, 3)
        through = min(last + 0.5 / finder.rate, end)
        return noted([replace(e, end=end) if (e.end or 0) > through else e for e in finder.flush()])

    try:
        for item in stream:
            if isinstance(item, Frame):
                last = item.time
                yield from noted(finder.push(item.rgb, item.time, hurry=item.lag > _HURRY))
                continue
            yield from flush()
            end = None if item.end is None else round(item.end, 3)
            yield Unwatched(start=round(item.start, 3), end=end, gap=item.cause)
        yield from flush()
    except Exception:
        with suppress(Exception):  # The model itself may be what failed.
            yield from flush()
        yield from [replace(event, end=round(last, 3)) for event in begun.values()]
        raise


def watch(
    run: Run | Place,
    source: Named | Source,
    *,
    people: bool = False,
    timeout: float = TIMEOUT,
    retry: float = math.inf,
) -> Watch:
    """Iterate over each event as it begins, with no `end`, and again as it ends.

    Args:
        run: What `viewaug.load` gives, or a run's folder.
        source: A URL, a capture device or its number, a file, `-`, or an open pipe.
        people: Follow everybody, and give each their own events.
        timeout: The seconds of silence after which a camera counts as lost.
        retry: The seconds for which a lost camera is dialled again.
    """
    if is_url(run):
        del run  # Some tracebacks show variables.
        raise UserError("The run comes first, and then the stream's URL.")
    source = source if isinstance(source, Source) else Source.of(source)
    require_between("timeout", timeout, 0.1, 3600)
    require_between("retry", retry, 0, math.inf)
    return Watch(run if isinstance(run, Run) else load(run), source, people, timeout, retry)


@contextmanager
def _on_interrupt(handle: Callable[[], None]) -> Iterator[None]:
    """Call `handle` for a first Ctrl-C, which would otherwise stop a model in mid-step."""
    default = signal.default_int_handler

    def handler(*_: object) -> None:
        signal.signal(signal.SIGINT, default)
        handle()

    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGINT) is not default:
        yield
        return
    signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, default)
