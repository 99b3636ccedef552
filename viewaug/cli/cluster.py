"""What a job needs of its launcher: a GPU of its own, and a way back into Slurm's queue."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from hydra.conf import HydraConf
from hydra.types import RunMode

from viewaug import slurm
from viewaug.config.keys import key_of
from viewaug.config.request import as_stored
from viewaug.terminal import say


def with_own_gpu(hydra: HydraConf) -> AbstractContextManager[None]:
    """Slurm shows each job only its own GPUs, but a launcher on one machine shows it all."""
    local = hydra.launcher._target_.endswith(("JoblibLauncher", "LocalLauncher"))
    if hydra.mode == RunMode.RUN or not local:
        return nullcontext()
    from viewaug.devices import side_by_side

    return side_by_side(Path(hydra.sweep.dir, ".slots"))


@contextmanager
def requeued_on_signal(hydra: HydraConf) -> Iterator[None]:
    """SIGUSR1, as from `sbatch --signal=USR1@120`, sends a job back into the queue."""
    if not (job := slurm.job_id()) or signal.getsignal(signal.SIGUSR1) != signal.SIG_DFL:
        yield  # A launcher that has taken the signal does the requeuing.
        return
    folder = "hydra.run.dir" if hydra.mode == RunMode.RUN else "hydra.sweep.dir"
    named, process = folder in map(key_of, as_stored(hydra.overrides, "hydra")), os.getpid()

    def requeue(*_: object) -> None:
        if os.getpid() != process or os.environ.get("SLURM_PROCID", "0") != "0":
            return  # Forked processes and further tasks get the signal too.
        if named:
            subprocess.run(["scontrol", "requeue", job], check=False)  # Slurm then sends SIGTERM.
        else:
            say(f"Not requeuing: without {folder}, the job would start afresh in a new folder.")

    before = signal.signal(signal.SIGUSR1, requeue)
    try:
        yield
    finally:
        signal.signal(signal.SIGUSR1, before)
