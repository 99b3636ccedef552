"""Run benchmarks and print a Markdown table.

Each `bench_<name>.py` has `rows(data)`, where `data` is the folder of real footage, or None.
"""

import argparse
import compileall
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import viewaug
from benchmarks import harness

NAMES = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time viewaug beside its peers.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument("--data", type=Path, help="the folder of ixmas/, hmdb_views/ and people/")
    parser.add_argument("--quick", action="store_true", help="less of each, for a slow machine")
    arguments = parser.parse_intermixed_args()
    if unknown := sorted(set(arguments.names) - set(NAMES)):
        parser.error(f"there is no benchmark {unknown[0]}. Choose from {', '.join(NAMES)}.")
    harness.quick, data = arguments.quick, arguments.data and arguments.data.resolve()
    compileall.compile_dir(viewaug.__path__[0], quiet=1)  # As pip has done for the peers.
    from viewaug.kernels.trust import check  # Slow to import, and not needed for --help.

    check("transformer", gradients=False)  # Only an installation's first process compiles these.
    print("| Work | viewaug | Peer | Its figure | Ratio | Note |\n|---|---|---|---|---|---|")
    if failed := [name for name in arguments.names or NAMES if not _report(name, data)]:
        sys.exit(f"These failed: {', '.join(failed)}.")


def _report(name: str, data: Path | None) -> bool:
    """One benchmark's failure does not cost the others' figures."""
    began = time.perf_counter()
    try:
        for row in import_module(f"benchmarks.bench_{name}").rows(data):
            print(
                f"| {row.work} | {row.ours:.4g} {row.unit} | {row.peer_name} "
                f"| {row.peer:.4g} {row.unit} | {row.peer / row.ours:.2f}x | {row.note} |",
                flush=True,
            )
    except Exception:
        traceback.print_exc()
        return False
    print(f"{name} took {time.perf_counter() - began:.0f} s.", file=sys.stderr)
    return True


if __name__ == "__main__":
    main()
