"""The stretches of long recordings that belong to each part of a split, labelled or not."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from viewaug.data.clip import Clip, grouped
from viewaug.data.footage.overlap import recording
from viewaug.data.split import Split
from viewaug.video.info import VideoInfo

Span = tuple[float, float]
"""A start and an end, in seconds."""

_TRIMMED = 1.0
"""A file with one label, and with fewer unlabelled seconds than this, is a trimmed clip."""


@dataclass(frozen=True)
class Stretch:
    """Some or all of a recording, with every labelled clip that lies in it."""

    clip: Clip
    """Unlabelled. It has a start and an end, as the `events` do."""
    events: list[Clip]
    info: VideoInfo

    @property
    def span(self) -> Span:
        return span_of(self.clip)

    def gaps(self) -> list[Span]:
        """The time before, between and after the labels. The first and last may be empty."""
        reached, end = self.span
        gaps: list[Span] = []
        for first, last in map(span_of, self.events):
            if first > reached or not gaps:
                gaps.append((reached, max(first, reached)))
            reached = max(reached, last)
        return [*gaps, (min(reached, end), end)]


def span_of(clip: Clip) -> Span:
    assert clip.end is not None
    return clip.start or 0.0, clip.end


def is_segment(clip: Clip) -> bool:
    return bool(clip.start) or clip.end is not None


def untrimmed(split: Split, part: str, infos: Mapping[Clip, VideoInfo]) -> list[Stretch]:
    """The stretches of one part. `infos` has the video of each of its clips that is a segment.

    Where two parts share a recording, the time between their clips is divided in the middle.
    """
    owners = {id(clip): name for name, clips in split.parts.items() for clip in clips}
    everything = (clip for clips in split.parts.values() for clip in clips)
    stretches: list[Stretch] = []
    for clips in grouped(everything, recording).values():
        own = [clip for clip in clips if owners[id(clip)] == part and clip in infos]
        for copy in grouped(own, lambda clip: clip.view).values():
            info, mine = infos[copy[0]], set(map(id, copy))
            others = [clip for clip in clips if owners[id(clip)] != part]
            marked = [(_timed(clip, info), id(clip) in mine) for clip in copy + others]
            stretches += _divided(sorted(marked, key=lambda pair: span_of(pair[0])), info)
    return stretches


def _timed(clip: Clip, info: VideoInfo) -> Clip:
    start, end = clip.start or 0.0, min(clip.end or info.duration, info.duration)
    return clip if (start, end) == (clip.start, clip.end) else replace(clip, start=start, end=end)


def _divided(marked: list[tuple[Clip, bool]], info: VideoInfo) -> Iterator[Stretch]:
    """`marked` has a recording's clips in order, and whether each is of the wanted part."""
    start, end = span_of(marked[0][0])
    if len(marked) == 1 and info.duration - (end - start) < _TRIMMED:
        return
    runs = [(own, [c for c, _ in run]) for own, run in groupby(marked, lambda pair: pair[1])]
    spans = [(span_of(run[0])[0], max(span_of(c)[1] for c in run)) for _, run in runs]
    cuts = [0.0, *((one[1] + other[0]) / 2 for one, other in pairwise(spans)), info.duration]
    for (own, run), (first, last), (start, end) in zip(runs, spans, pairwise(cuts), strict=True):
        if own:
            whole = replace(run[0], label="", start=min(start, first), end=max(end, last))
            yield Stretch(whole, run, info)
