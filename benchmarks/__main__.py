"""Run benchmarks and print a Markdown table.

Each `bench_<name>.py` has `rows(data)`, where `data` is the folder of real footage, or None.
"""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time viewaug beside its peers.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument("--data", type=Path, help="a folder holding ixmas/ and people/")
    arguments = parser.parse_args()
    print("| Work | viewaug | Peer | Its figure | Ratio | Note |\n|---|---|---|---|---|---|")
    for name in arguments.names or NAMES:
        began = time.perf_counter()
        for row in import_module(f"benchmarks.bench_{name}").rows(arguments.data):
            print(
                f"| {row.work} | {row.ours:.3g} {row.unit} | {row.peer_name} "
                f"| {row.peer:.3g} {row.unit} | {row.peer / row.ours:.2f}x | {row.note} |",
                flush=True,
            )
        print(f"{name} took {time.perf_counter() - began:.0f} s.", file=sys.stderr)


if __name__ == "__main__":
    main()
