"""Commands of version 0.2.0, which is taken from this checkout's history."""

import compileall
import subprocess
from pathlib import Path

from benchmarks.commands import Cost, python

COMMIT = "0393062"

# Version 0.2.0 asks the hardware for bfloat16, whatever ATEN_CPU_CAPABILITY allows.
_START = """
import sys, torch
sys.path.insert(0, {folder!r})
if torch.backends.cpu.get_cpu_capability() != "AVX512":
    torch.cpu.get_capabilities = dict
import viewaug
assert viewaug.__file__.startswith({folder!r})
"""
MAIN = "\nfrom viewaug.cli.main import main\nmain()"


class Released:
    def __init__(self, folder: Path) -> None:
        checkout = Path(__file__).parents[1]
        archive = subprocess.check_output(["git", "archive", COMMIT], cwd=checkout)
        folder.mkdir()
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        compileall.compile_dir(folder / "viewaug", quiet=1)
        self._start = _START.format(folder=str(folder))

    def __call__(self, *arguments: object, before: str = "") -> Cost:
        """The Python code `before` runs first, in the same process."""
        return python("-c", self._start + before + MAIN, *arguments)
