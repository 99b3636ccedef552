"""The background class: windows of the training recordings in which nothing is labelled."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, grouped
from viewaug.data.frozen import moving_parts
from viewaug.data.protocol.untrimmed import Span, Stretch, span_of
from viewaug.events.movement import Movement
from viewaug.perception.boxes import union

BACKGROUND = "(background)"
"""A class of the model, and never of an event."""

_SHARE = 1.0
_FEWEST = 24
"""It gets this many windows for each labelled clip, or the fewest, if the footage has them."""
_CHOICE = 4
"""Windows that are examined for each one that is taken."""
_LIVELY = 0.75
"""The share that is chosen for its movement. Stillness is soon learned, and other activity not."""
_OVERLAP = 0.25
"""The share of a window that may reach into an event, which teaches where events end."""


@dataclass(frozen=True)
class Background:
    """What the training recordings have besides their labels."""

    windows: list[Clip]
    """Those to choose from."""
    wanted: int
    seconds: float
    """Of unlabelled footage that counts as background."""
    beyond: float
    """Of unlabelled footage that does not, since the labelling may not have reached it."""
    recordings: int

    @classmethod
    def of(cls, stretches: Sequence[Stretch], longest: float) -> "Background":
        """Windows are as long as the labelled clips, up to `longest` seconds."""
        spans = [span_of(event) for stretch in stretches for event in stretch.events]
        deciles = np.quantile(np.diff(spans), [0.5, 0.2, 0.8, 0.35, 0.65]) if spans else [longest]
        lengths = cycle(np.minimum(deciles, longest).tolist())
        stretches = [own for stretch in stretches for own in _by_person(stretch)]
        usual = max(map(_longest_pause, stretches), default=0) or np.inf
        gaps = [(stretch, gap) for stretch in stretches for gap in _trusted_gaps(stretch, usual)]
        windows = [window for stretch, gap in gaps for window in _windows(stretch, gap, lengths)]
        wanted = min(max(round(_SHARE * len(spans)), _FEWEST), len(windows))
        seconds = sum(end - start for _, (start, end) in gaps)
        unlabelled = sum(end - start for stretch in stretches for start, end in stretch.gaps())
        videos = {window.video for window in windows}
        windows = _spread(windows, _CHOICE * wanted)
        return cls(windows, wanted, seconds, unlabelled - seconds, len(videos))

    @property
    def description(self) -> str:
        if not self.wanted:
            return "Background: none, since the training recordings have no unlabelled stretch."
        text = (
            f"Background: {self.wanted:,} windows from the {self.seconds:,.0f} s that are "
            f"unlabelled in {self.recordings:,} training recording{'s' * (self.recordings > 1)}."
        )
        if self.beyond >= 1:
            text += f" Another {self.beyond:,.0f} s, far from any label, are not used."
        return text

    def chosen(self, cache: Cache, in_colour: bool) -> list[Clip]:
        lively: set[int] = set()
        if in_colour and self.wanted < len(self.windows):
            movement = np.array([each.read() for each in cache.get(Movement(), self.windows)])
            lively = set(np.argsort(-movement, kind="stable")[: round(_LIVELY * self.wanted)])
        rest = [number for number in range(len(self.windows)) if number not in lively]
        taken = lively.union(_spread(rest, self.wanted - len(lively)))
        return [self.windows[number] for number in sorted(taken)]


def named(classes: Sequence[str]) -> list[str]:
    """The classes that an event may have."""
    return [name for name in classes if name != BACKGROUND]


def without_background(scores: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Probabilities (..., classes) -> those of the `named` classes, given that it is one."""
    if BACKGROUND not in classes:
        return scores
    kept = np.delete(scores, classes.index(BACKGROUND), -1).astype(float) + 1e-30
    return kept / kept.sum(-1, keepdims=True)


def _tells_people_apart(stretch: Stretch) -> bool:
    return all(event.box and event.subject for event in stretch.events)


def _by_person(stretch: Stretch) -> list[Stretch]:
    """Where boxes and subjects tell people apart, each has gaps between their own events."""
    if not _tells_people_apart(stretch):
        return [stretch]
    people = grouped(stretch.events, lambda event: event.subject).values()
    ends = [(own[0].start, max(span_of(event)[1] for event in own)) for own in people]
    return [
        Stretch(replace(stretch.clip, start=start, end=end), own, stretch.info)
        for own, (start, end) in zip(people, ends, strict=True)
    ]


def _longest_pause(stretch: Stretch) -> float:
    return max((end - start for start, end in stretch.gaps()[1:-1]), default=0)


def _trusted_gaps(stretch: Stretch, usual: float) -> list[Span]:
    """People often label a part of a recording. So its ends count no more than a gap within it.

    One with a single label has no such gap, and goes by the `usual` one of the others.
    """
    (start, first), *inner, (last, end) = stretch.gaps()
    reach = usual if len(stretch.events) == 1 else _longest_pause(stretch)
    gaps = [(max(start, first - reach), first), *inner, (last, min(end, last + reach))]
    return [(a, b) for a, b in gaps if b > a]


def _windows(stretch: Stretch, gap: Span, lengths: Iterator[float]) -> Iterator[Clip]:
    """They overlap by half, and have the subject of the nearest label, for the sake of folds."""
    spans, length = np.array(list(map(span_of, stretch.events))), next(lengths)
    around = [stretch.events[np.abs(spans[:, 1 - n] - gap[n]).argmin()] for n in (0, 1)]
    boxes = np.array([event.box for event in around]) if _tells_people_apart(stretch) else None
    box = None if boxes is None else tuple(union(boxes).tolist())
    start = max(gap[0] - _OVERLAP * length, stretch.span[0])
    while (end := start + length) <= min(gap[1] + _OVERLAP * length, stretch.span[1]):
        nearest = stretch.events[np.abs(spans - (start + end) / 2).min(1).argmin()]
        window = replace(nearest, label=BACKGROUND, start=round(start, 3), end=round(end, 3))
        free = min(end, gap[1]) - max(start, gap[0]) >= (0.99 - _OVERLAP) * length
        if free and moving_parts(window, stretch.info.losses, stretch.info.duration) == [window]:
            yield replace(window, origin="", box=box)
        start, length = start + length / 2, next(lengths)


def _spread(items: list, count: int) -> list:
    """At most `count` of them, evenly."""
    count = min(count, len(items))
    return [items[(2 * part + 1) * len(items) // (2 * count)] for part in range(count)]
