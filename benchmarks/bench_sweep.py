"""A sweep of short jobs in one process, beside a command for each."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.commands import viewaug
from benchmarks.harness import Row, sized

JOBS = 12
SHORT = ["data.subjects=4", "data.takes=1", "data.other_takes=1", "trainer.max_epochs=2"]
"""On the built-in data, with the default recipe, logged to W&B offline."""


def rows(data: Path | None) -> Iterator[Row]:
    timed = sized(4, 2)
    with TemporaryDirectory() as folder:

        def seconds(*arguments: str) -> float:
            return viewaug("train", *arguments, *SHORT, "logger.mode=offline").seconds

        seconds(f"hydra.run.dir={folder}/warm")  # Fills the caches.
        ours = seconds("-m", f"seed=range({JOBS})", f"hydra.sweep.dir={folder}/sweep")
        alone = mean(seconds(f"seed={n}", f"hydra.run.dir={folder}/{n}") for n in range(timed))
    note = f"scaled up from {timed} of them"
    yield Row(f"A sweep of {JOBS} short jobs", ours, "separate commands", JOBS * alone, note=note)
