"""Work on several threads, with a progress bar, that stops when it is interrupted."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from viewaug.errors import UserError
from viewaug.terminal import counted, progress

T = TypeVar("T")
R = TypeVar("R")


def thread_map(
    work: Callable[[T], R],
    items: Sequence[T],
    description: str | None,
    threads: int,
    stop: threading.Event | None = None,
) -> Iterator[R]:
    """The results in order. If they are abandoned, `stop` tells the running work to end."""
    pool = ThreadPoolExecutor(threads)
    try:
        results = pool.map(work, items) if threads > 1 else map(work, items)
        size = counted(len(items), "file")
        yield from progress(results, description, len(items), size) if description else results
    except BaseException:
        if stop:
            stop.set()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def gather(
    work: Callable[[T], R], items: Sequence[T], description: str, threads: int = 1
) -> list[R]:
    """As `thread_map`, but a bad item does not stop the others, and all are named at the end."""

    def attempt(item: T) -> R | UserError:
        try:
            return work(item)
        except UserError as fault:
            return fault

    results = list(thread_map(attempt, items, description, threads))
    if faults := [result for result in results if isinstance(result, UserError)]:
        raise UserError(listing(faults))
    return [result for result in results if not isinstance(result, UserError)]


def listing(faults: Sequence[UserError]) -> str:
    messages = sorted({str(fault) for fault in faults})
    heading = [f"{len(messages)} inputs cannot be used:"] if len(messages) > 1 else []
    return "\n  ".join([*heading, *messages])
