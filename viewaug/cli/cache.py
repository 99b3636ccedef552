"""`viewaug cache`: what the caches hold, and removing one dataset's share."""

import argparse
import os
from collections import Counter
from pathlib import Path

from rich.filesize import decimal

from viewaug.errors import UserError
from viewaug.files import default_cache
from viewaug.jobs.cache import holdings, remove_dataset, remove_unknown
from viewaug.terminal import counted


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "viewaug cache", description="List what the caches hold, or remove a dataset's entries."
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--remove", metavar="DATASET", help="as it is listed; or a video, or a folder of videos")
    add("--remove-unknown", action="store_true", help="entries that do not name their footage")
    parser.add_argument(
        "--cache-dir", type=Path, help="as cache_dir (default: $VIEWAUG_CACHE or ~/.cache/viewaug)"
    )
    options = parser.parse_args(arguments)
    folder = Path(os.path.abspath((options.cache_dir or default_cache()).expanduser()))  # noqa: PTH100
    if options.cache_dir and not folder.is_dir():
        raise UserError(f"There is no folder {folder}. Check --cache-dir.")
    if options.remove == "":  # An unset variable in a script must not mean the working folder.
        raise UserError("--remove needs a dataset's name. `viewaug cache` lists them.")
    if options.remove:
        print(remove_dataset(folder, options.remove))
    elif options.remove_unknown:
        print(remove_unknown(folder))
    else:
        _show(folder)


def _show(folder: Path) -> None:
    held = holdings(folder)
    total = sum(entry.size for entry in {entry for own in held.values() for entry in own})
    print(f"{folder} holds {decimal(total) if held else 'nothing'}.")
    for name, entries in held.items():
        gone = " (no longer there)" if Path(name).is_absolute() and not Path(name).exists() else ""
        print(f"\n{name}{gone}: {decimal(sum(entry.size for entry in entries))}")
        for kind, count in sorted(Counter(entry.kind for entry in entries).items()):
            size = sum(entry.size for entry in entries if entry.kind == kind)
            print(f"  {kind:<16}{counted(count, 'file'):>14}{decimal(size):>12}")
