"""Starting a run in its folder. At every moment it is a finished run, or one that resumes."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from viewaug.files import copy
from viewaug.runs.claim import claimed, locked
from viewaug.runs.config import holds_config, write_config
from viewaug.runs.folder import (
    BACKGROUND_WINDOWS,
    CHECKPOINT,
    CONFIG,
    DECODING,
    EVENTS,
    FAULTS,
    METRICS,
    MODEL,
    PREDICTIONS,
    RECORD,
    SPLIT,
    RunRecord,
    checkpoints,
    has_learned,
    is_finished,
    write_record,
)

BEFORE = "before_resume"
"""While a finished run is extended in place, this folder within it holds the run as it was."""
_RESULTS = (METRICS, PREDICTIONS, EVENTS, BACKGROUND_WINDOWS, DECODING, MODEL)
_INPUTS = (RECORD, CONFIG, SPLIT)


@contextmanager
def started_run(
    run: Path, source: Path | None, record: RunRecord, config: dict[str, Any], files: Sequence[str]
) -> Iterator[None]:
    """Hold `run`, with the checkpoints of the run `source`. `files` are the method's own."""
    in_place = source is not None and run.exists() and source.samefile(run)
    repeated = holds_config(run, config) and not has_learned(run)  # There is nothing to lose.
    names = [*_RESULTS, *_INPUTS, f"*{CHECKPOINT}", BEFORE, *files]
    with (
        locked(run) if in_place or repeated else claimed(run, names, replaceable=[FAULTS]),
        _earlier_results(run),
    ):
        try:
            write_config(run, config)  # First, so that whatever has a record can be resumed.
            write_record(run, record)
            if source and not in_place and checkpoints(source):
                for path in [source / SPLIT, *checkpoints(source)]:
                    if path.exists():
                        copy(path, run / path.name)
            yield
        except Exception as error:
            # Bad input leaves the folder free for the corrected command. A full disk leaves a run.
            if not (in_place or has_learned(run) or isinstance(error, OSError)):
                for name in (*files, *_INPUTS):
                    (run / name).unlink(missing_ok=True)
            raise


@contextmanager
def _earlier_results(run: Path) -> Iterator[None]:
    """Scores never stand beside another config than theirs, and none is lost to a failure."""

    def progress() -> list[tuple[int, int]]:
        return [(path.stat().st_ino, path.stat().st_mtime_ns) for path in checkpoints(run)]

    before, finished, began = run / BEFORE, is_finished(run), progress()
    if finished:
        for name in _INPUTS:
            if (run / name).exists():
                copy(run / name, before / name)
        _move(run, before, _RESULTS)
    try:
        yield
    except BaseException:
        if finished and progress() == began:
            _move(before, run, (*_INPUTS, *reversed(_RESULTS)))
            before.rmdir()
        raise
    shutil.rmtree(before, ignore_errors=True)


def _move(source: Path, target: Path, names: Sequence[str]) -> None:
    for name in names:
        if (source / name).exists():
            (source / name).replace(target / name)
