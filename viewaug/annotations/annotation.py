"""The one record that every label file is read into, and written from."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from viewaug.perception.route import Box as Box


class Annotation(NamedTuple):
    """A labelled stretch of a video. One that ends where it starts is a point event."""

    video: Path
    label: str
    start: float | None = None
    """Seconds into `video`; None is its beginning."""
    end: float | None = None
    subject: str = ""
    view: str = ""
    box: Box | None = None
    """What the person covers between `start` and `end`."""
    track: str = ""
    """Tells apart the people of one video, but names nobody."""
    tier: str = ""
    """Which of a file's parallel sets of labels this belongs to."""
    labeller: str = ""
    in_frames: bool = False
    """The times count frames from 0, because only the missing video knows their rate."""
    preceded_by: tuple[Path, ...] = ()
    """The times run on from these videos, which are missing, so that their lengths are unknown."""
    fps: float | None = None
    """The rate at which a folder of frames was timed."""
    score: float | None = None


Timelines = Mapping[Path, list[Annotation]]
"""The events of each video. A video may have none."""


def enclosing(boxes: Iterable[Box], width: float = 1, height: float = 1) -> Box | None:
    """The box around them all, within a frame of that size."""
    if not (sides := list(zip(*boxes, strict=True))):
        return None
    left, right = max(min(sides[0]) / width, 0), min(max(sides[2]) / width, 1)
    top, bottom = max(min(sides[1]) / height, 0), min(max(sides[3]) / height, 1)
    return (left, top, right, bottom) if left < right and top < bottom else None
