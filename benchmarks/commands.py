"""Running a command as a user does, and measuring its process."""

import os
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory."""


def python(*arguments: object) -> Cost:
    command = [sys.executable, *map(str, arguments)]
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - began, usage.ru_maxrss / 1024)


def viewaug(*arguments: object) -> Cost:
    return python("-m", "viewaug", *arguments)
