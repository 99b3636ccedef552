"""Writing missing entries on several threads, beside other jobs that want the same ones."""

import shutil
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout
from rich.filesize import decimal

from viewaug.data.cache.entry import open_entry, write_entry
from viewaug.data.cache.product import Content
from viewaug.data.frozen import FrozenClip
from viewaug.errors import UserError
from viewaug.parallel import listing, thread_map
from viewaug.terminal import Progress, counted, say


class BadSources(UserError):
    """Some entries could not be made from their files."""


class _Stopped(Exception):
    """Unwinds a thread, and so removes its draft, when the job is interrupted."""


def write_missing(path: Path, content: Content, patience: float) -> bool:
    """False if another job has written it. `Timeout` if one is at work in its folder."""
    # The system releases the lock of a job that dies, so none is ever left stuck.
    with FileLock(path.with_name(".lock"), timeout=patience):
        if open_entry(path, verify=True):
            return False
        for abandoned in path.parent.glob(".draft-*"):
            abandoned.unlink(missing_ok=True)
        write_entry(path, content.records, content.facts)
    return True


def fill(contents: Mapping[Path, Content], what: str, threads: int) -> None:
    """Write every entry. A bad source does not stop the others, and is named at the end."""
    folder, stop = next(iter(contents)).parent.parent, threading.Event()
    faults: list[UserError] = []

    def tallied(content: Content) -> Iterator[bytes]:
        for record in content.records:
            if stop.is_set():
                raise _Stopped
            yield record
            bar.update()

    def write(path: Path) -> Path | None:
        """Gives the path back while someone else is at work in its folder."""
        content = contents[path]
        try:
            if not write_missing(path, replace(content, records=tallied(content)), patience):
                bar.update(content.length)
        except Timeout:
            return path
        except UserError as fault:
            faults.append(fault)
        return None

    try:
        folder.mkdir(parents=True, exist_ok=True)
        size = sum(content.estimated_bytes for content in contents.values())
        room = f": about {decimal(size)}, {decimal(shutil.disk_usage(folder).free)} free"
        clips = counted(len(contents), "clip")
        say(f"Caching {what} of {clips} in {folder}{room if size else ''}")
        records = sum(content.length for content in contents.values())
        amount = f"{clips} and about {decimal(size)}" if size else clips
        with Progress(f"Caching {what}", records, size=amount) as bar:
            waiting, patience = list(contents), 0.0
            while waiting:
                waiting = [path for path in thread_map(write, waiting, None, threads, stop) if path]
                patience = 0.2
    except OSError as error:
        raise UserError(
            f"Cannot write the cache in {folder}: {error.strerror}. "
            "Set cache_dir to a folder that is writable and has room."
        ) from error
    if frozen := [fault for fault in faults if isinstance(fault, FrozenClip)]:
        raise FrozenClip(listing(frozen))
    if faults:
        raise BadSources(listing(faults))
