"""What a model says of one clip or recording: its scores, and its events."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.events.background import BACKGROUND, named, without_background
from viewaug.events.crowd import CrowdFinder
from viewaug.events.finder import EventFinder, Recogniser
from viewaug.events.prediction import Event, Prediction, Window, mean_scores
from viewaug.events.presence import GLANCE
from viewaug.jobs.timeline import by_parts, frames_of, info_of, scan
from viewaug.methods.contract import Method, Scoring

TRIMMED = 1.5
"""A video of less than this many windows is one clip already."""
_CLIP_WINDOWS = 8
"""A video of up to this many windows may be a trimmed clip, and is scored as in a test."""
_FILLED = 0.9
"""The share of a video that its events cover, from which it counts as having no pause."""


def score_named(model: Method, clips: Sequence[Clip], scoring: Scoring) -> np.ndarray:
    """Probabilities (clips, classes but the background), for clips that each show one class."""
    return without_background(model.score_clips(clips, scoring), model.classes)


def predict_clip(
    model: Method, recogniser: Recogniser, clip: Clip, seconds: float | None
) -> tuple[np.ndarray, list[Event]]:
    """The video's probabilities (classes but the background), and its timeline."""
    duration, classes = info_of(clip).duration, named(model.classes)
    window = seconds or max(scorer.seconds for scorer in model.scorers().values())
    if duration <= 2 * window:  # None of so few windows is the best by luck.
        recogniser = replace(recogniser, profile=replace(recogniser.profile, margin=0.0))
    finder = EventFinder(recogniser.within(duration), seconds)
    if duration > _CLIP_WINDOWS * window:
        timeline = scan(finder, clip)
        return _shares(timeline, classes), timeline

    def windows_in(part: Clip) -> list[Window]:
        offset, own = part.start or 0.0, model.score_windows(part, Cache(None), seconds)
        return [Window(offset + w.start, offset + w.end, w.scores) for w in own]

    windows = [window for part in by_parts(clip, windows_in) for window in part]
    scores = without_background(mean_scores(windows), model.classes)
    if BACKGROUND in model.classes or len(windows) > 1 or duration > TRIMMED * window:
        timeline = scan(finder, clip)
        # Windows without an event count in that mean too, and must not name the video.
        has_pauses = 0 < sum(event.seconds for event in timeline) < _FILLED * duration
        misled = has_pauses and classes[scores.argmax()] not in (e.label for e in timeline)
        return _shares(timeline, classes) if misled else scores, timeline
    (start, end, _), best = windows[0], scores.argmax()
    whole = Event(start, end, classes[best], float(scores[best]))
    return scores, [whole] if is_occupied(recogniser, clip, finder.side, duration) else []


def predict_people(recogniser: Recogniser, clip: Clip, seconds: float | None) -> Prediction:
    """Everybody's events on one timeline."""
    finder = CrowdFinder(recogniser.within(info_of(clip).duration), seconds)
    classes, routes = named(recogniser.classes), defaultdict(list)
    finder.on_step = lambda number, step: routes[number].append(step)
    timeline = scan(finder, clip)
    prediction = Prediction.of(clip.video, classes, _shares(timeline, classes), timeline)
    return replace(prediction, people=dict(routes))


def _shares(timeline: list[Event], classes: list[str]) -> np.ndarray:
    shares = np.full(len(classes), 1e-9)
    for event in timeline:
        shares[classes.index(event.label)] += event.score * event.seconds
    return shares / shares.sum()


def is_occupied(recogniser: Recogniser, clip: Clip, side: int, duration: float) -> bool:
    lookout, rate = None, max(1 / GLANCE, 4 / duration)
    for number, frame in enumerate(frames_of(clip, rate, side)):
        lookout = lookout or recogniser.lookout(frame.shape[1::-1])
        if (look := lookout(frame, number / rate)) and look.present:
            return True
    return False
