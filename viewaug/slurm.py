"""What Slurm's environment variables say of this process."""

import os

import psutil


def _number(name: str, default: int) -> int:
    return int(os.environ.get(f"SLURM_{name}") or default)


def tasks() -> int:
    """How many copies of this command `srun` started. A script or a typed command is one."""
    own_task = _number("TASK_PID", 0) == os.getpid()
    # Only the shell of `srun --pty` gives a task's children a terminal.
    typed = "SLURM_PTY_PORT" in os.environ and not own_task and psutil.Process().terminal()
    return 1 if typed else _number("STEP_NUM_TASKS", 1)


def nodes() -> int:
    return _number("NNODES", 1)


def local_rank() -> int:
    return _number("LOCALID", 0)


def share() -> tuple[int, int]:
    """This process's number among all the tasks of all the jobs of an array, and their count."""
    jobs = _number("ARRAY_TASK_COUNT", 1)
    job = (_number("ARRAY_TASK_ID", 0) - _number("ARRAY_TASK_MIN", 0)) // _number(
        "ARRAY_TASK_STEP", 1
    )
    return job * tasks() + _number("PROCID", 0), jobs * tasks()


def job_id() -> str | None:
    """Each job of an array has its own. It stays the same when the job is requeued."""
    if "SLURM_ARRAY_JOB_ID" in os.environ:  # The last job's own id names the whole array.
        return f"{os.environ['SLURM_ARRAY_JOB_ID']}_{os.environ['SLURM_ARRAY_TASK_ID']}"
    return os.environ.get("SLURM_JOB_ID")


def was_requeued() -> bool:
    return _number("RESTART_COUNT", 0) > 0
