"""Finding the events of a video file, but for the stretches in which it is frozen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np

from viewaug.data.clip import Clip
from viewaug.data.frozen import moving_parts
from viewaug.errors import UserError
from viewaug.events.prediction import Event
from viewaug.terminal import duration, progress
from viewaug.video.decode import iter_frames, probe
from viewaug.video.depth import open_depth, probe_depth
from viewaug.video.info import VideoInfo, time_grid
from viewaug.video.losses import merged, report_losses
from viewaug.video.noted import noted_losses

T = TypeVar("T")


class Finder(Protocol):
    """As `EventFinder`."""

    rate: float
    side: int
    source: Clip | None

    def push(self, frame: np.ndarray, time: float) -> list[Event]: ...
    def flush(self) -> list[Event]: ...


def info_of(clip: Clip) -> VideoInfo:
    return (probe_depth if clip.video == clip.depth else probe)(clip.video, clip.fps)


def by_parts(clip: Clip, work: Callable[[Clip], T]) -> list[T]:
    """The work on each part of a clip that lies between its frozen stretches.

    Some damage shows only while a part is decoded. What is left of that part is done again.
    """
    info = info_of(clip)
    done: dict[Clip, T] = {}
    while True:
        losses = merged(info.losses + noted_losses(clip.video, clip.fps))
        parts = moving_parts(clip, losses, info.duration)
        if (part := next((part for part in parts if part not in done), None)) is None:
            break
        done[part] = work(part)
    report_losses({str(clip.video): losses})
    if not parts:
        raise UserError(f"{clip.video} is frozen throughout. Copy it again.")
    return [done[part] for part in parts]


def scan(finder: Finder, clip: Clip) -> list[Event]:
    """A clip's events in order, in its video's own time. None touches a frozen stretch."""

    def events_in(part: Clip) -> list[Event]:
        finder.source, info = part, info_of(part)
        grid = time_grid(part.video, info, part.start, part.end, finder.rate)
        frames = zip(frames_of(part, finder.rate, finder.side), grid.times(), strict=True)
        size = f"{duration(grid.count / grid.fps)} of video"
        shown = progress(frames, clip.video.name, grid.count, size)
        events = [event for pair in shown for event in finder.push(*pair)] + finder.flush()
        end = min(part.end or info.duration, info.duration)
        last = grid.start + (grid.count - 0.5) / grid.fps
        return [replace(e, end=end) if e.end > last else e for e in events if e.end is not None]

    found = (event for events in by_parts(clip, events_in) for event in events)
    return sorted(found, key=lambda event: (event.start, event.person or 0))


def frames_of(clip: Clip, rate: float, side: int) -> Iterator[np.ndarray]:
    """uint8 (H,W,3). Depth is drawn in greys, in which it shows if anything moves."""
    video, start, end = clip.video, clip.start, clip.end
    if video != clip.depth:
        yield from iter_frames(
            video, start, end, fps=clip.fps, max_fps=rate, short_side=side, threaded=True
        )
        return
    with open_depth(video, clip.fps) as (info, read):
        for depth in read(time_grid(video, info, start, end, rate).times()):
            yield (255 * depth / (depth.max() or 1)).astype(np.uint8)[..., None].repeat(3, 2)
