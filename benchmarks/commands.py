"""Running a command as a user does, and measuring its process."""

import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """Peak resident memory, as Linux counts it."""


def python(*arguments: object) -> Cost:
    """A child's peak memory starts from its parent's, so a small process stands between."""
    command = [sys.executable, __file__, *map(str, arguments)]
    return Cost(*map(float, subprocess.check_output(command).split()))


def viewaug(*arguments: object) -> Cost:
    return python("-m", "viewaug", *arguments)


if __name__ == "__main__":
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *sys.argv[1:]], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    print(
        time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    )
