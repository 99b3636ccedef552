"""The `viewaug` command. Each subcommand is imported only when chosen, so that help is instant."""

import argparse
import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from viewaug.errors import UserError

COMMANDS = {
    "train": "train a model and score it on every camera",
    "import": "write a manifest from the label files of annotation tools",
    "check": "show what a dataset holds, what is wrong with it, and its split",
    "prepare": "fill the caches of frames, depth and person boxes",
    "cache": "list what the caches hold, or remove a dataset's entries",
    "preview": "draw clips, their depth and their virtual views",
    "evaluate": "score a run on another dataset or camera",
    "predict": "name the actions in videos",
    "watch": "report the events of a camera or a pipe as they happen",
    "adapt": "improve a run from unlabelled footage of a new camera",
    "export": "write a run as an ONNX file",
    "report": "compare runs in an HTML page and in tables",
    "doctor": "check this machine: versions, devices, pretrained files and fast paths",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `main(arguments)` of the module that the first argument names."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        # Python could not so much as name a file with an accent.
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    parser = argparse.ArgumentParser(
        prog="viewaug",
        description="Action recognition that keeps working on cameras it was never trained on.",
        epilog="Each command has its own --help.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        commands.add_parser(name, help=purpose)
    command = parser.parse_args(arguments[:1]).command
    # One library's notice to another is nothing that a user can act on.
    warnings.filterwarnings("ignore", category=FutureWarning)
    os.environ.setdefault("PYTHONWARNINGS", "ignore::FutureWarning")  # For child processes.
    _spare_libraries_from_collection()
    try:
        module = "import_labels" if command == "import" else command  # A keyword names no module.
        import_module(f"viewaug.cli.{module}").main(arguments[1:])
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _spare_libraries_from_collection() -> None:
    """Searching their million objects for cycles costs a second, as they load and at the exit."""
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 500)
    atexit.register(gc.freeze)
