"""What `adapt` gains on each unseen camera: `python -m benchmarks.adaptation --data FOLDER`.

It starts from the finished runs of `benchmarks.accuracy`, and takes the same options. Finished
trials are skipped, so the command can simply be repeated.
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import viewaug
from benchmarks.joined import joined_frames
from benchmarks.tracks import TRACKS, run_folder
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, grouped
from viewaug.data.names import in_order
from viewaug.data.split import read_table, write_table
from viewaug.evaluation.printing import print_table
from viewaug.jobs.predict import score_named
from viewaug.jobs.settings import resolve
from viewaug.methods.contract import Scoring
from viewaug.runs.adapted import read_adaptations
from viewaug.runs.config import read_config
from viewaug.runs.folder import METRICS, SPLIT
from viewaug.terminal import progress
from viewaug.video.decode import iter_frames, probe
from viewaug.video.encode import write_video

ADAPTED = ("real", "rendered")
UNMET = {("development", "rendered"): "8,9,10", ("final", "rendered"): "1,2,3"}
"""Subjects who neither train nor are tested. IXMAS has none to spare."""
UNTRIMMED, TRIMMED, DARK, UNEVEN, EMPTY = "untrimmed", "trimmed", "dark", "uneven", "empty"
ACTIVITIES = {"five": 5, "two": 2, "one": 1}
FOOTAGE = [UNTRIMMED, TRIMMED, DARK, UNEVEN, *ACTIVITIES, EMPTY]
"""All but `trimmed` is one recording. `uneven` has a fifth as much of the last class as of the
first, and `dark` has a fifth of the light, as its test has."""
FIFTH = 0.2
SECONDS = 70
"""Clips are repeated until a recording is this long."""
CAPTION = "Mean class recall (%). [low, high] is a 95% interval of the change, over paired clips."


def main(arguments: list[str] | None = None) -> None:
    options = _parse(arguments)
    output, final = options.output / options.folds, options.folds == "final"
    for name in [options.track] if options.track else ADAPTED:
        every = TRACKS[name].cases(options.data / TRACKS[name].place, final)
        trials = []
        for case, seed in product(every, range(options.seeds)):
            if fnmatch(case.name, options.cases):
                run = run_folder(output / name, options.variant, case, seed)
                if not (run / METRICS).exists():
                    sys.exit(f"{run} has not finished. Run benchmarks.accuracy first.")
                trials += product([case], [run], _cameras(run, options.cameras), options.footage)
        results = []
        for case, run, view, footage in progress(trials, name):
            path = output / "adaptation" / name / run.name / f"{view}, {footage}.csv"
            if not path.exists():
                pairs = _pairs(run, view, case.test, UNMET.get((options.folds, name)))
                write_table(pd.concat(_adapt(run, footage, *pair) for pair in pairs), path)
            trial = f"{case.name}, seed {read_config(run)['seed']}, to {view}"
            results.append(pd.read_csv(path).assign(footage=footage, trial=trial))
        _print(pd.concat(results), name)


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("variant", nargs="?", default="model=fusion", help="overrides, quoted together")
    add("--data", type=Path, required=True, help="as for benchmarks.accuracy")
    add("--folds", choices=["development", "final"], default="development")
    add("--track", choices=ADAPTED, help="by default both")
    add("--cases", default="*", help="a pattern for their names, such as 'camera_[24]-fold_2'")
    add("--seeds", type=int, default=2, help="how many")
    add("--output", type=Path, default=Path("outputs/accuracy"))
    add("--cameras", nargs="+", help="to adapt to; by default all that are unseen")
    add("--footage", nargs="+", choices=FOOTAGE, default=FOOTAGE, help="by default every kind")
    return parser.parse_args(arguments)


def _cameras(run: Path, wanted: list[str] | None) -> list[str]:
    split = read_table(run / SPLIT)
    unseen = in_order(set(split["view"]) - set(split.query("split == 'train'")["view"]))
    return [view for view in unseen if view in (wanted or unseen)]


def _pairs(
    run: Path, view: str, tested: str, unmet: str | None
) -> list[tuple[list[Clip], list[Clip]]]:
    """Clips to adapt on, and others to score.

    Without people to spare, the test subjects' takes are halved, and each half adapts for the
    other. That is a camera that goes on filming the same people, whom the model has not met.
    """
    rows = read_table(run / SPLIT).query("view == @view").sort_values("video").itertuples()
    clips = [Clip(Path(row.video), row.label, row.view, row.subject) for row in rows]
    test = [clip for clip in clips if clip.subject in tested.split(",")]
    if unmet:
        return [([clip for clip in clips if clip.subject in unmet.split(",")], test)]
    in_turn = [clip for own in grouped(test, lambda clip: clip.label).values() for clip in own]
    return [(in_turn[::2], in_turn[1::2]), (in_turn[1::2], in_turn[::2])]


def _adapt(run: Path, footage: str, free: list[Clip], test: list[Clip]) -> pd.DataFrame:
    """Whether each clip of the test is named rightly, before and after."""
    rng = np.random.default_rng([*free[0].video.name.encode(), *footage.encode()])
    cache = Cache(resolve(read_config(run)).cache_folder)
    with TemporaryDirectory() as name:
        folder, videos = Path(name), [clip.video for clip in free]
        if footage != TRIMMED:
            videos, fps = [folder / "recording.mp4"], probe(free[0].video).fps
            write_video(videos[0], _recording(free, footage, round(SECONDS * fps), rng), fps)
        if footage == DARK:
            test, cache = [_darkened(clip, folder) for clip in test], Cache(folder / "cache")
        runs = {"before": viewaug.load(run), "after": viewaug.adapt(run, videos, folder / "run")}
        table = pd.DataFrame({"label": [clip.label for clip in test]})
        for when, own in runs.items():
            best = score_named(own.model, test, Scoring(cache, batch_size=16)).argmax(1)
            table[when] = (np.take(own.classes, best) == table["label"]).astype(int)
        return table.assign(trust=read_adaptations(folder / "run")[-1].get("trust", 0.0))


def _recording(
    clips: list[Clip], footage: str, least: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    if footage == EMPTY:  # The clips' median picture, under noise and flicker.
        room = np.median([next(iter_frames(clip.video)) for clip in clips], axis=0)
        for _ in range(least):
            noisy = room * rng.normal(1, 0.02) + rng.normal(0, 3, room.shape)
            yield noisy.clip(0, 255).astype(np.uint8)
        return
    classes = list(grouped(clips, lambda clip: clip.label).values())
    classes = [classes[number] for number in rng.permutation(len(classes))]
    shares = np.geomspace(1, FIFTH if footage == UNEVEN else 1, len(classes))
    kept = zip(classes[: ACTIVITIES.get(footage)], shares, strict=False)
    shown = [clip for own, share in kept for clip in own[: round(share * len(own))]]
    while least > 0:
        for frame in joined_frames(shown, rng):
            least -= 1
            yield _dimmed(frame) if footage == DARK else frame


def _dimmed(frame: np.ndarray) -> np.ndarray:
    return (FIFTH * frame).round().astype(np.uint8)


def _darkened(clip: Clip, folder: Path) -> Clip:
    video = folder / f"{clip.video.stem}.mp4"
    write_video(video, map(_dimmed, iter_frames(clip.video)), probe(clip.video).fps)
    return replace(clip, video=video)


def _print(results: pd.DataFrame, track: str) -> None:
    trials = results.groupby(["footage", "trial"], sort=False)
    each = pd.DataFrame([{"footage": f, "trial": t, **_row(own)} for (f, t), own in trials])
    print_table(each, f"{track}: each trial", CAPTION)
    worst = each.groupby("footage")["change"].agg(["size", lambda own: min(own, key=float)])
    kinds = results.groupby("footage", sort=False)
    pooled = pd.DataFrame([{"footage": footage, **_row(own)} for footage, own in kinds])
    pooled = pooled.join(worst.set_axis(["trials", "worst"], axis=1), "footage")
    print_table(pooled, f"{track}: by footage", CAPTION + " Cameras film the same performances.")


def _row(clips: pd.DataFrame) -> dict[str, str]:
    weights = 100 / clips.groupby("label")["label"].transform("size") / clips["label"].nunique()
    before, after = (weights @ clips[when] for when in ("before", "after"))
    changes, change = clips["after"] - clips["before"], after - before
    margin = 1.96 * np.linalg.norm(weights * (changes - change / 100))
    return {
        "trust": f"{clips['trust'].mean():.2f}",
        "before": f"{before:.1f}",
        "after": f"{after:.1f}",
        "change": f"{change:+.1f}",
        "interval": f"[{change - margin:+.1f}, {change + margin:+.1f}]",
        "error removed": f"{change / max(100 - before, 1e-9):.0%}",
    }


if __name__ == "__main__":
    main()
