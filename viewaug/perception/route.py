"""Where one person is in a video, in shares of the frame, so that it holds at any resolution."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the frame's width and height."""

WHOLE_FRAME: Box = (0.0, 0.0, 1.0, 1.0)


class Step(NamedTuple):
    """One sighting of a person. A route is a sequence of them, in order."""

    time: float
    """Seconds into the video."""
    box: Box
    room: Box = WHOLE_FRAME
    """The part of the frame around them that leaves everybody else out."""


def as_box(edges: Iterable[float]) -> Box:
    left, top, right, bottom = (round(float(edge), 4) for edge in edges)
    return left, top, right, bottom


def step_at(route: Sequence[Step], time: float) -> Step:
    """Interpolated, or else the first or the last."""
    later = bisect_left(route, time, key=_time)
    before, after = route[max(later - 1, 0)], route[min(later, len(route) - 1)]
    share = 0 if after is before else (time - before.time) / (after.time - before.time)

    def between(first: Box, second: Box) -> Box:
        return as_box(a + share * (b - a) for a, b in zip(first, second, strict=True))

    return Step(time, between(before.box, after.box), between(before.room, after.room))


def box_between(route: Sequence[Step], start: float, end: float, also: Box | None = None) -> Box:
    """All that the person covers in that time, as a manifest gives it."""
    inner = route[bisect_right(route, start, key=_time) : bisect_left(route, end, key=_time)]
    boxes = [step.box for step in (step_at(route, start), *inner, step_at(route, end))]
    lefts, tops, rights, bottoms = zip(*boxes, also or boxes[0], strict=True)
    return as_box((min(lefts), min(tops), max(rights), max(bottoms)))


def _time(step: Step) -> float:
    return step.time
