"""Which clips share frames."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from viewaug.data.clip import Clip, grouped, partition
from viewaug.perception.boxes import area, intersection
from viewaug.video.info import DEFAULT_FPS

_ROUNDING = 1e-4
"""Seconds by which the end of a segment may pass the start of the next, through arithmetic."""


def recording(clip: Clip) -> str:
    """What links and copies of the clip's file have in common; its path until that is known."""
    return clip.footage or str(clip.video)


def span(clip: Clip) -> tuple[float, float]:
    """Start and end, on one clock for a folder of frames whatever rate each row gives it."""
    scale = clip.fps / DEFAULT_FPS if clip.fps else 1
    start, end = (clip.start or 0) * scale, (clip.end or math.inf) * scale
    return start, max(end - _ROUNDING, math.nextafter(start, math.inf))


def overlapping(clips: Sequence[Clip], others: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """Those of `clips` that share pictures with any of `others`, and those that share none."""
    wanted = set(map(recording, clips))
    timelines = {}
    for name, group in grouped((c for c in others if recording(c) in wanted), recording).items():
        group.sort(key=span)
        starts, ends = zip(*map(span, group), strict=True)
        timelines[name] = group, starts, ends, list(accumulate(ends, max))
    if not timelines:
        return [], list(clips)

    def overlaps(clip: Clip) -> bool:
        group, starts, ends, reach = timelines.get(recording(clip), ((), (), (), ()))
        start, end = span(clip)
        near = range(bisect_right(reach, start), bisect_left(starts, end))
        return any(ends[at] > start and not _two_people(clip, group[at]) for at in near)

    return partition(clips, overlaps)


def _two_people(first: Clip, second: Clip) -> bool:
    """Whether boxes tell them apart. The boxes of two walkers meet, so then only names can."""
    if first.box is None or second.box is None:
        return False
    if first.subject and second.subject and first.subject != second.subject:
        return True
    return not area(intersection(np.array(first.box), np.array(second.box)))


def stretches(clips: Iterable[Clip]) -> list[list[Clip]]:
    """Groups that share no frames with each other. Within one, each clip overlaps another."""
    found: list[list[Clip]] = []
    for group in grouped(clips, recording).values():
        reach = -math.inf
        for clip in sorted(group, key=span):
            start, end = span(clip)
            if start >= reach:
                found.append([])
            found[-1].append(clip)
            reach = max(reach, end)
    return found
