"""What a dataset holds, what is wrong with it, and its split. No model is loaded."""

from collections.abc import Callable
from pathlib import Path

from viewaug.config.request import Request
from viewaug.data.split import Split, write_split
from viewaug.data.survey.verify import durations, verify
from viewaug.errors import UserError
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.settings import resolve
from viewaug.runs.claim import claimed
from viewaug.runs.folder import FAULTS, SPLIT
from viewaug.terminal import say

Durations = dict[str, list[float]]
"""The seconds of each clip, by class."""


def check(request: Request, folder: Path, show: Callable[[Split, Durations], None]) -> None:
    """Fails for bad files or rows, or an empty split, but only after showing all it can."""
    settings = resolve(request.values)
    dataset = Dataset(settings, settings.sources or ("rgb",), folder)
    with claimed(folder, [], replaceable=[SPLIT, FAULTS]):
        found = dataset.find(list_losses=True)
        with_depth = [clip for clip in found.clips if clip.depth]  # Even if training skips it.
        _, depth_faults = verify(with_depth, ["depth"], found.survey)
        faults = found.faults + depth_faults
        try:
            split = dataset.split(found)
        except UserError as error:
            if faults:  # Bad files may be why a camera is missing.
                say(str(error))
            dataset.report(faults)
            raise
        by_class: Durations = {}
        streams = {"rgb": found.clips, "depth": with_depth}
        filmed = next((streams[name] for name in streams if name in dataset.sources), [])
        seconds = durations(filmed, dataset.sources, found.survey)
        for clip, duration in zip(filmed, seconds, strict=True):
            by_class.setdefault(clip.label, []).append(duration)
        show(split, by_class)
        dataset.background(split)
        write_split(split, folder / SPLIT)
        say(f"Wrote {folder / SPLIT}")
        dataset.report(faults)
        dataset.require_clips(split)
