"""`viewaug adapt`: a new run that suits a new camera, from footage without labels."""

import argparse
from pathlib import Path

from viewaug.cli.device import add_device
from viewaug.jobs.adapt import STEPS, adapt
from viewaug.terminal import say


def main(arguments: list[str]) -> None:
    options = _parse(arguments)
    run = adapt(
        options.run,
        options.videos,
        options.output,
        options.steps,
        options.seed,
        options.fps,
        options.device,
    )
    say(f"The new run is in {run.folder}")


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "viewaug adapt",
        description="Improve a run from unlabelled footage of one new camera. Give five minutes "
        "or more, trimmed or not, in which every activity occurs.",
    )
    add = parser.add_argument
    add("run", type=Path, help="the folder that `viewaug train` printed; it is never changed")
    add(
        "videos", nargs="+", metavar="VIDEO", help="a file, a folder of videos or frames, or a glob"
    )
    add("-o", "--output", type=Path, required=True, metavar="NEW_RUN", help="a new or empty folder")
    add("--steps", type=int, default=STEPS, help=f"a network's most batches (default: {STEPS})")
    add("--seed", type=int, default=0, help="for the choice of clips and views (default: 0)")
    add("--fps", type=float, help="the rate of folders of frames (default: as in training, or 30)")
    add_device(parser)
    return parser.parse_intermixed_args(arguments)
