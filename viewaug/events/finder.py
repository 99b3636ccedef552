"""Frames in, events out. `predict` and `watch` both find events through this."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from viewaug.data.cache.framing import resize
from viewaug.data.clip import Clip
from viewaug.events.decoder import Decoder
from viewaug.events.footage import TIE, Footage, Look
from viewaug.events.lookout import SEARCH, Lookout
from viewaug.events.pool import Pool
from viewaug.events.prediction import Event
from viewaug.events.presence import GLANCE
from viewaug.events.profile import Profile
from viewaug.events.scorer import Scorer, detector_of
from viewaug.video.info import shrunk

_MOST_RATE, _MOST_FRAMES = 15.0, 64
"""Frames a second, and frames in the longest window."""
_SPARSE_MARGIN = 0.5
"""The share of the margin that is asked where windows are few, and so seldom fit an event."""


@dataclass(frozen=True)
class Recogniser:
    """A trained model, as a finder uses it."""

    classes: list[str]
    scorers: Callable[[], Mapping[str, Scorer]]
    """Makes new ones."""
    combine: Callable[[Mapping[str, np.ndarray]], np.ndarray]
    """Each scorer's probabilities (N, classes) -> the model's."""
    profile: Profile
    needs_people: Callable[[], bool]
    """Whether a scene without people is empty. Asked only of pictures large enough to search."""

    def within(self, seconds: float) -> "Recogniser":
        return replace(self, profile=self.profile.within(seconds))

    def lookout(self, size: tuple[int, int]) -> Lookout:
        detector = detector_of(self.scorers().values())
        return Lookout(self.profile.signs, self.needs_people, detector, size)


class EventFinder:
    """It holds one window of frames, and scores nothing while the scene is empty.

    Each event comes twice: without an end when it has begun, and whole when it has ended.
    """

    _seen: float

    def __init__(self, model: Recogniser, seconds: float | None = None) -> None:
        """`seconds` gives all windows one length, in place of those that suit the classes."""
        self._model, self._seconds = model, seconds
        self.source: Clip | None = None
        """The file that is being pushed, if there is one. Some methods read it themselves."""
        self._restart()
        pools = self._pools.values()
        profile = model.profile
        if all(pool.scorer.costly for pool in pools):
            profile = replace(profile, margin=_SPARSE_MARGIN * profile.margin)
        suited = np.max([pool.suited for pool in pools], axis=0).tolist()
        self._decoder = Decoder(model.classes, profile, suited)
        self._longest, probes = max(suited), self._decoder.probes
        self._lag = max(p.ahead + pool.lag(p.length) for pool in pools for p in probes)
        self._memory = max(self._longest, *(pool.memory for pool in pools))
        useful = max(2 * pool.scorer.frames / pool.lengths.min() for pool in pools)
        self.rate = float(max(min(useful, _MOST_RATE, _MOST_FRAMES / self._longest), 1 / GLANCE))
        """The frames a second that it uses. It ignores any more."""
        self.side = max(pool.scorer.side for pool in pools)
        """Frames are shrunk to this short side."""
        self.delay = SEARCH + self._lag + self._decoder.delay
        """The most seconds from an event's start or end to its notice."""

    def push(
        self,
        frame: np.ndarray,
        time: float,
        box: np.ndarray | None = None,
        room: np.ndarray | None = None,
        hurry: bool = False,
    ) -> list[Event]:
        """Take uint8 RGB (H,W,3), and return the events that are now known to begin or end.

        Args:
            time: Seconds, on any clock that goes forward.
            box: Left, top, right and bottom of the person to follow, in the frame's pixels.
            room: The part of the frame around them that shows nobody else.
            hurry: Run no model now, and later skip the windows that were missed.
        """
        footage, events = self._footage, []
        if footage and (frame.shape != self._shape or not 0 <= time - self._seen <= self._longest):
            footage, events = None, self.flush()
        footage = footage or self._begin(frame, time)
        self._pace, self._seen = time - self._seen or 1 / self.rate, time
        if footage.times and self._tick(time) == self._tick(footage.times[-1]):
            return events
        size = shrunk(frame.shape[1::-1], self.side)
        footage.times.append(time)
        footage.frames.append(frame if size == frame.shape[1::-1] else resize(frame, size))
        self._given = None if box is None else _given(box, room, size, frame)
        self._hurried |= hurry
        if not hurry and time >= self._due - 0.5 / self.rate - TIE:
            events += self._look(footage, time, end=False)
        footage.forget(time - self._memory - 2 * SEARCH)
        return events

    def flush(self) -> list[Event]:
        """At a gap or the end: decide what is pending, end the open event, and forget the rest."""
        events = []
        if self._footage:
            events = self._look(self._footage, self._seen + min(self._pace, SEARCH), end=True)
        self._restart()
        return events + self._decoder.flush()

    def warm_up(self) -> None:
        """Load and run every model once, so that the first person to appear costs no delay."""
        frame = np.random.default_rng(0).integers(256, size=(30, 40, 3), dtype=np.uint8)
        frame, box = resize(frame, (320, 240)), np.array([100.0, 20, 200, 220])
        spare = EventFinder(self._model, self._seconds)
        spare.push(frame, 0.0)
        spare.push(frame, min(SEARCH, self._longest), box)
        spare.flush()

    def _restart(self) -> None:
        known, classes = self._model.profile.durations, self._model.classes
        durations = np.array([known[name].usual if name in known else np.nan for name in classes])
        scorers = self._model.scorers().items()
        self._pools = {name: Pool(scorer, durations, self._seconds) for name, scorer in scorers}
        self._footage: Footage | None = None

    def _begin(self, frame: np.ndarray, time: float) -> Footage:
        self._lookout = self._model.lookout(shrunk(frame.shape[1::-1], self.side))
        self._shape, self._steps, self._hurried = frame.shape, 0, False
        self._origin = self._seen = self._due = time
        self._arrival = time
        """When the scene was last empty."""
        self._footage = Footage(self.rate, self.source)
        return self._footage

    def _tick(self, time: float) -> int:
        return math.floor((time - self._origin) * self.rate + 0.5 + TIE)

    def _look(self, footage: Footage, until: float, end: bool) -> list[Event]:
        """Look at the newest frame, score the windows up to it, and decode what they settle."""
        time, looks = footage.times[-1], footage.looks
        look: Look | None
        if self._given:
            interval, look = GLANCE, Look(time, True, *self._given)
        else:
            interval, look = self._lookout.interval, self._lookout(footage.frames[-1], time)
        if look and (not looks or time > looks[-1].time):
            looks.append(look)
        self._due = self._origin + (round((time - self._origin) / interval) + 1) * interval
        if not looks:
            return []
        for pool in self._pools.values():
            pool.advance(footage, self._origin, until, end, self._hurried)
        self._hurried = False

        step = self._decoder.step
        settled = (until - self._origin - (0 if end else self._lag)) / step
        stop = max(math.ceil(settled - TIE) if end else math.floor(settled + TIE), self._steps)
        edges = (self._origin + step * np.arange(self._steps, stop + 1)).clip(max=until)
        self._steps = stop
        return self._decode(footage, edges)

    def _decode(self, footage: Footage, edges: np.ndarray) -> list[Event]:
        present, events = footage.present((edges[:-1] + edges[1:]) / 2), []
        arrivals = np.maximum.accumulate(
            np.r_[self._arrival, np.where(present, -np.inf, edges[1:])]
        )
        self._arrival, probes = arrivals[-1], self._decoder.probes
        scores = np.zeros((len(present), len(probes), len(self._model.classes)))
        for kind, (length, ahead) in enumerate(probes if present.any() else ()):
            scores[:, kind] = self._at(edges[1:] + ahead - length / 2, length, arrivals[1:])
        for number, (start, stop) in enumerate(pairwise(edges.tolist())):
            events += self._decoder.push(start, stop, scores[number] if present[number] else None)
        return events

    def _at(self, middles: np.ndarray, length: float, arrivals: np.ndarray) -> np.ndarray:
        """Probabilities (middles, classes), or zeros while a stream has seen none of this visit."""
        middles = middles.clip(arrivals)
        each = {name: pool.at(middles, length, arrivals) for name, pool in self._pools.items()}
        known = np.isfinite(sum(each.values())).all(axis=1)
        scores = np.zeros((len(middles), len(self._model.classes)))
        if known.any():
            scores[known] = self._model.combine({name: own[known] for name, own in each.items()})
        return scores


def _given(
    box: np.ndarray, room: np.ndarray | None, size: tuple[int, int], frame: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `person` and `room` of a `Look`, for the frame at this size."""
    scale = np.tile(np.divide(size, frame.shape[1::-1]), 2)
    person = np.r_[box * scale, 1].astype(np.float32)[None]
    return person, np.r_[0, 0, size] if room is None else (room * scale).round()
