"""Where one person is in a video, in shares of the frame, so that it holds at any resolution."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the frame's width and height."""

WHOLE_FRAME: Box = (0.0, 0.0, 1.0, 1.0)


class Step(NamedTuple):
    """One sighting of a person."""

    time: float
    """Seconds into the video."""
    box: Box
    room: Box = WHOLE_FRAME
    """The part of the frame around them that leaves everybody else out."""


def steps_between(route: Sequence[Step], start: float | None, end: float | None) -> list[Step]:
    """The steps from which a person's place at any of these seconds can be interpolated."""
    first = bisect_right(route, start or 0.0, key=_time) - 1
    last = len(route) if end is None else bisect_left(route, end, key=_time)
    return [route[number] for number in range(max(first, 0), min(last + 1, len(route)))]


def box_at(route: Sequence[Step], time: float) -> Box:
    steps = steps_between(route, time, time)
    before, after = steps[0], steps[-1]
    share = (time - before.time) / (after.time - before.time) if after is not before else 0
    left, top, right, bottom = (
        a + share * (b - a) for a, b in zip(before.box, after.box, strict=True)
    )
    return left, top, right, bottom


def box_between(route: Sequence[Step], start: float, end: float) -> Box:
    """All that the person covers in that time, as a manifest gives it."""
    inner = [step.box for step in steps_between(route, start, end)[1:-1]]
    lefts, tops, rights, bottoms = zip(
        box_at(route, start), *inner, box_at(route, end), strict=True
    )
    left, top, right, bottom = (
        round(edge, 4) for edge in (min(lefts), min(tops), max(rights), max(bottoms))
    )
    return left, top, right, bottom


def _time(step: Step) -> float:
    return step.time
