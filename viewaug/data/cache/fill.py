"""Writing missing entries on several threads, beside other jobs that want the same ones."""

import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from rich.filesize import decimal

from viewaug.data.cache.entry import open_entry, write_entry
from viewaug.errors import UserError
from viewaug.terminal import progress, say

T = TypeVar("T")
R = TypeVar("R")


class BadSources(UserError):
    """Some entries could not be made from their files."""


@dataclass(frozen=True)
class Job:
    """An entry to write."""

    path: Path
    records: Iterable[bytes]
    """Lazy: the work is done as they are drawn."""
    length: int
    """How many records there will be."""
    facts: dict[str, Any]
    estimated_bytes: int


def gather(work: Callable[[T], R], items: Sequence[T], description: str, workers: int) -> list[R]:
    """Apply `work` to every item, and report all the faults at once."""

    def attempt(item: T) -> R | UserError:
        try:
            return work(item)
        except UserError as fault:
            return fault

    with ThreadPoolExecutor(workers) as pool:
        attempts = pool.map(attempt, items) if workers > 1 else map(attempt, items)
        try:
            results = list(progress(attempts, description, len(items)))
        finally:
            pool.shutdown(cancel_futures=True)
    if faults := [result for result in results if isinstance(result, UserError)]:
        raise UserError(_listing(faults))
    return [result for result in results if not isinstance(result, UserError)]


def fill(jobs: Sequence[Job], what: str, workers: int) -> None:
    """Write every entry. A bad source does not stop the others, and is named at the end."""
    if not jobs:
        return
    folder = jobs[0].path.parent.parent
    filler = _Filler(jobs)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        size, free = sum(job.estimated_bytes for job in jobs), shutil.disk_usage(folder).free
        clips = f"{len(jobs):,} clip{'s' * (len(jobs) > 1)}"
        say(f"Caching {what} of {clips} in {folder}: about {decimal(size)}, {decimal(free)} free")
        with ThreadPoolExecutor(workers) as pool:
            threads = [pool.submit(filler.work) for _ in range(workers)]
            try:
                total = sum(job.length for job in jobs)
                deque(progress(filler.watch(threads), what.capitalize(), total), maxlen=0)
            finally:
                filler.stop.set()
    except OSError as error:
        raise UserError(
            f"Cannot write the cache in {folder}: {error.strerror}. "
            "Set cache_dir to a folder that is writable and has room."
        ) from error
    if filler.faults:
        raise BadSources(_listing(filler.faults))


class _Stopped(Exception):
    """Unwinds a worker, and so removes its draft, when the run is interrupted."""


class _Filler:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self.stop = threading.Event()
        self.faults: list[UserError] = []
        self._waiting = deque((job, 0.0) for job in jobs)
        self._written: deque[None] = deque()

    def work(self) -> None:
        while not self.stop.is_set():
            try:
                job, patience = self._waiting.popleft()
            except IndexError:
                return
            try:
                # The system releases the lock of a job that dies, so none is ever left stuck.
                with FileLock(job.path.with_name(".lock"), timeout=patience):
                    self._write(job)
            except Timeout:  # Someone else is at work in this folder: do the others first.
                self._waiting.append((job, 0.2))
            except UserError as fault:
                self.faults.append(fault)

    def watch(self, threads: list[Future[None]]) -> Iterator[None]:
        """Yield once for each record written, until the threads end or one fails."""
        while threads:
            done, running = wait(threads, timeout=0.1)
            for thread in done:
                thread.result()
            threads = list(running)
            while self._written:
                yield self._written.pop()

    def _write(self, job: Job) -> None:
        if open_entry(job.path):
            self._written.extend([None] * job.length)
            return
        for abandoned in job.path.parent.glob(".draft-*"):  # Its writer no longer has the lock.
            abandoned.unlink(missing_ok=True)
        write_entry(job.path, self._counted(job.records), job.facts)

    def _counted(self, records: Iterable[bytes]) -> Iterator[bytes]:
        for record in records:
            if self.stop.is_set():
                raise _Stopped
            yield record
            self._written.append(None)


def _listing(faults: list[UserError]) -> str:
    messages = sorted({str(fault) for fault in faults})
    heading = [f"{len(messages)} inputs cannot be used:"] if len(messages) > 1 else []
    return "\n  ".join([*heading, *messages])
