"""From any amount of footage without labels to a bounded sample of clips, each of one action."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from viewaug.data.clip import Clip
from viewaug.data.frozen import moving_parts
from viewaug.errors import UserError
from viewaug.events.background import BACKGROUND
from viewaug.events.finder import EventFinder, Recogniser
from viewaug.jobs.predict import TRIMMED, is_occupied
from viewaug.jobs.timeline import info_of, scan
from viewaug.terminal import bulleted, duration, progress
from viewaug.video.decode import known_losses

LEAST_SECONDS = 60
LEAST_CLIPS = 12
MOST_CLIPS = 400
MOST_WINDOWS = 1800
"""The search ends after this many windows' length of footage, however much there is."""

_PART = 15
"""Windows in each of the parts of a long recording, which are searched in random order."""
_FROM_AN_EVENT = 3
_ENOUGH = 120
"""A long event gives only a few clips, lest it crowd out the rest, unless the rest are few."""


@dataclass(frozen=True)
class Examples:
    clips: list[Clip]
    """In the order of their files and times."""
    events: int
    seconds: float
    """Of the footage that was searched."""


def find_examples(model: Recogniser, videos: Sequence[Clip], seed: int) -> Examples:
    """The model's own events, and for a model with a background class the pauses between them."""
    window = max(scorer.seconds for scorer in model.scorers().values())
    lengths = _lengths(videos)
    _require_enough(lengths, window)
    parts = [part for pair in zip(videos, lengths, strict=True) for part in _parts(*pair, window)]
    rng, finder = np.random.default_rng(seed), EventFinder(model.within(_PART * window))
    events: list[list[Clip]] = []
    pauses: list[Clip] = []
    seconds = 0.0
    size = duration(min(sum(lengths), MOST_WINDOWS * window))
    for number in progress(rng.permutation(len(parts)), "Finding events", size=f"{size} of video"):
        if len(events) >= MOST_CLIPS or seconds >= MOST_WINDOWS * window:
            break
        part, start, end = parts[number]
        seconds += end - start
        if end - start < TRIMMED * window:
            events += [[part]] * is_occupied(model, part, finder.side, end - start)
            continue
        spans = [(event.start, event.start + event.seconds) for event in scan(finder, part)]
        events += [_windows(part, *span, window) for span in spans]
        edges = np.reshape([start, *np.ravel(spans), end], (-1, 2)).tolist()
        pauses += [c for a, b in edges if b - a >= window / 4 for c in _windows(part, a, b, window)]

    each = max(_FROM_AN_EVENT, math.ceil(_ENOUGH / max(len(events), 1)))
    clips = _sample([clip for own in events for clip in _sample(own, each, rng)], MOST_CLIPS, rng)
    if BACKGROUND in model.classes:
        # In other light, a model may take every event for the background.
        drawn = _sample(pauses, max(len(clips) // 3, _ENOUGH // 2 - len(clips)), rng)
        clips += [c for c in drawn if _moves(c) and is_occupied(model, c, finder.side, window / 4)]
    return Examples(sorted(clips, key=lambda c: (c.video, c.start or 0)), len(events), seconds)


def _lengths(videos: Sequence[Clip]) -> list[float]:
    """Every unreadable video is named before any work starts."""
    lengths, faults = [], []
    for video in progress(videos, "Opening videos"):
        try:
            lengths.append(info_of(video).duration)
        except UserError as error:
            faults.append(error)
    if faults:
        raise UserError(f"{len(faults):,} of the videos cannot be read:{bulleted(faults, 20)}")
    return lengths


def _require_enough(lengths: Sequence[float], window: float) -> None:
    least = float(LEAST_SECONDS)
    if sum(max(1, round(length / window)) for length in lengths) < LEAST_CLIPS:
        least = max(least, LEAST_CLIPS * window)
    if round(sum(lengths)) < least:
        raise UserError(
            f"The footage lasts {sum(lengths):.1f} s, and adapting needs at least {least:.0f} "
            f"seconds. Give {2 * least / 60:.0f} minutes or more, with every activity in it."
        )


def _parts(video: Clip, length: float, window: float) -> Iterator[tuple[Clip, float, float]]:
    """Each with its start and end. None touches a stretch that is known to be frozen."""
    for moving in moving_parts(video, known_losses(video.video, video.fps), length):
        first, last = moving.start or 0.0, moving.end or length
        count = max(1, round((last - first) / (_PART * window)))
        for start, end in pairwise(np.linspace(first, last, count + 1).round(3).tolist()):
            yield replace(moving, start=start, end=end) if count > 1 else moving, start, end


def _windows(part: Clip, start: float, end: float, window: float) -> list[Clip]:
    edges = np.linspace(start, end, max(1, math.ceil((end - start) / window - 0.25)) + 1)
    return [replace(part, start=a, end=b) for a, b in pairwise(edges.round(3).tolist())]


def _moves(clip: Clip) -> bool:
    """The search may have met damage since the clip's part was chosen."""
    losses = known_losses(clip.video, clip.fps)
    return moving_parts(clip, losses, info_of(clip).duration) == [clip]


def _sample(clips: list[Clip], count: int, rng: np.random.Generator) -> list[Clip]:
    return [clips[number] for number in rng.permutation(len(clips))[:count]]
