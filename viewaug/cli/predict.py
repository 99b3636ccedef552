"""`viewaug predict`: the actions in videos, as tables or as JSON."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewaug.annotations.exporting import FORMATS, EventFiles
from viewaug.cli.device import add_device
from viewaug.errors import UserError, require, require_between, require_count
from viewaug.runs.claim import require_absent
from viewaug.terminal import counted, progress, say
from viewaug.video.info import FPS_RANGE

if TYPE_CHECKING:
    from viewaug.events.prediction import Prediction


def main(arguments: list[str]) -> None:
    options = _parse(arguments)
    require_count("--top", options.top)
    if options.fps is not None:
        require_between("--fps", options.fps, *FPS_RANGE)
    if options.output and not options.format:
        raise UserError(f"--output goes with --format, which is one of {', '.join(FORMATS)}.")
    if options.json and options.format and not options.output:
        raise UserError("--json and --format would both print. Name a file with --output.")
    if options.annotate:
        playable = options.annotate.suffix.lower() in (".mp4", ".mov", ".mkv", ".avi")
        require(playable, "--annotate", "an .mp4, .mov, .mkv or .avi file", str(options.annotate))
        require_absent(options.annotate)

    from viewaug.jobs.run import load

    run = load(options.run, window=options.window, device=options.device)
    videos = run.find(options.videos)
    for flag, value in {"--depth": options.depth, "--annotate": options.annotate}.items():
        if value and len(videos) > 1:
            raise UserError(f"{flag} goes with one video, and {len(videos)} were given.")

    files = EventFiles(options.format, videos, options.output) if options.format else None
    results: list[dict[str, Any]] = []
    size = counted(len(videos), "video")
    for video in progress(videos, "Predicting", size=size) if len(videos) > 1 else videos:
        try:
            prediction = run.predict_video(video, options.depth, options.fps, options.people)
        except UserError as error:
            say(f"Error: {error}")
            results.append({"video": video, "error": str(error)})
            continue
        results.append(prediction.to_json())
        if not options.json and (options.output or not files):
            _show(prediction, options.top)
        if files:
            ended: Any = prediction.timeline  # Only the notices of `watch` lack an end.
            files.add(video, ended, run.rate_for(video, options.fps))
        if options.annotate:
            from viewaug.events.annotate import annotate

            annotate(video, prediction, options.annotate, run.rate_for(video, options.fps))
    if files:
        files.finish()
    if options.json:
        print(json.dumps(results, indent=2, default=str))
    if failed := sum("error" in result for result in results):
        sys.exit(f"{failed} of {len(videos)} videos could not be scored.")


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("viewaug predict", description="Name the actions in videos.")
    add = parser.add_argument
    add("run", type=Path, help="the folder that `viewaug train` printed")
    add(
        "videos", nargs="+", metavar="VIDEO", help="a file, a folder of videos or frames, or a glob"
    )
    add("--depth", type=Path, help="the video's sensor depth, for an RGB-D run")
    add("--fps", type=float, help="the rate of folders of frames (default: as in training, or 30)")
    add("--people", action="store_true", help="follow everybody, and give each their own events")
    add("--json", action="store_true", help="print JSON, and nothing else, on standard output")
    add("--format", choices=FORMATS, help="write the events for an annotation tool or a player")
    add("--output", "-o", type=Path, help="the file or folder for --format (default: print it)")
    add("--top", type=int, default=3, help="classes to show for each video (default: 3)")
    add("--window", type=float, help="seconds in every window (default: what suits each class)")
    add("--annotate", type=Path, metavar="MP4", help="also write the video with its timeline on it")
    add_device(parser)
    return parser.parse_intermixed_args(arguments)


def _show(prediction: "Prediction", top: int) -> None:
    if prediction.label is None:
        print(f"{prediction.video}: no event")
        return
    best = list(prediction.scores.items())[:top]
    print(f"{prediction.video}: {', '.join(f'{name} {score:.3f}' for name, score in best)}")
    if prediction.people or len(prediction.timeline) > 1 or prediction.timeline[0].start > 0:
        print(f"  {'start':>9}  {'end':>9}  {'person  ' * bool(prediction.people)}score  action")
        for part in prediction.timeline:
            times, who = f"{_clock(part.start)}  {_clock(part.end or 0)}", ""
            if part.person:
                who = f"{part.person:>6}  "
            print(f"  {times}  {who}{part.score:.3f}  {part.label}")


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
