"""The one record that every dataset is read into."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import repeat
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple, TypeVar

from viewaug.perception.route import Box

Key = TypeVar("Key", bound=Hashable)

BOX = ("box_left", "box_top", "box_right", "box_bottom")
"""The columns that hold `Clip.box` in a manifest, and in a run's tables."""


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels of the full upright frame. The first pixel's centre is (0, 0).

    A clip's are in its file's own pixels, also where those are not square.
    """

    fx: float
    fy: float
    cx: float
    cy: float

    def scaled(self, x: float, y: float) -> "Intrinsics":
        """For the frame made `x` times as wide and `y` times as high."""
        fx, fy, cx, cy = self
        return Intrinsics(fx * x, fy * y, cx * x + (x - 1) / 2, cy * y + (y - 1) / 2)


@dataclass(frozen=True, slots=True)
class Clip:
    """One labelled action, seen by one camera."""

    video: Path
    """A video file or a folder of frames."""
    label: str
    view: str
    subject: str = ""
    """Empty when unknown."""
    start: float | None = None
    """Seconds into `video`; None is its beginning."""
    end: float | None = None
    depth: Path | None = None
    """Sensor depth over the same time as `video`: a file or a folder of frames."""
    depth_registered: bool = False
    """Whether `depth` shows the same scene point as `video` at each pixel."""
    intrinsics: Intrinsics | None = None
    origin: str = field(default="", compare=False, repr=False)
    """Where the user listed the clip, such as "row 12", for messages."""
    fps: float | None = None
    """The rate of a folder of frames or an array, which state none."""
    footage: str = field(default="", compare=False, repr=False)
    """The fingerprint of the content, once the file has been checked."""
    box: Box | None = None
    """All that the person covers during the clip. None means whoever is most prominent."""

    def __str__(self) -> str:
        return self.blamed(str(self.video))

    def blamed(self, message: str) -> str:
        """The message, led by where the clip was listed."""
        return f"{self.origin}: {message}" if self.origin else message


def from_columns(video: Collection[Path], **columns: Iterable[object]) -> list[Clip]:
    """Clips from the values of each field, in a third of the time that `Clip(...)` takes."""
    clips = [object.__new__(Clip) for _ in video]
    columns["video"] = video
    for each in fields(Clip):
        column = columns.get(each.name, repeat(each.default))
        deque(map(getattr(Clip, each.name).__set__, clips, column), maxlen=0)
    return clips


def with_columns(clips: Sequence[Clip], **columns: Iterable[object]) -> list[Clip]:
    """Copies in which some fields take these values. `dataclasses.replace` takes far longer."""
    kept = {each.name: map(attrgetter(each.name), clips) for each in fields(Clip)}
    return from_columns(list(kept.pop("video")), **kept | columns)


def grouped(clips: Iterable[Clip], key: Callable[[Clip], Key]) -> dict[Key, list[Clip]]:
    groups = defaultdict(list)
    for clip in clips:
        groups[key(clip)].append(clip)
    return groups


def partition(
    clips: Iterable[Clip], wanted: Callable[[Clip], bool]
) -> tuple[list[Clip], list[Clip]]:
    chosen: list[Clip] = []
    others: list[Clip] = []
    for clip in clips:
        (chosen if wanted(clip) else others).append(clip)
    return chosen, others
