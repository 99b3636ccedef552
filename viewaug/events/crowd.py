"""Each person's own events: a tracker, and a finder for everyone whom it follows."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from viewaug.data.cache.framing import resize
from viewaug.data.clip import Clip
from viewaug.events.finder import EventFinder, Recogniser
from viewaug.events.prediction import Event
from viewaug.events.scorer import DetectorName, detector_of
from viewaug.perception.crowd import RATE, PeopleTracker
from viewaug.perception.detectors import DETECTION_SIDE
from viewaug.perception.linking import MEMORY
from viewaug.perception.route import Step, box_between, step_at
from viewaug.perception.sightings import QUICK_SIDE
from viewaug.perception.video_detector import VideoDetector
from viewaug.video.info import shrunk

Frames = Iterable[tuple[np.ndarray, float]]

_MARGIN = 0.5 / RATE
"""Someone comes and goes, on average, half way between two looks."""


class CrowdFinder:
    """As `EventFinder`, and each event has a `person` and a `box`.

    Frames wait for the tracker's next look, so that a box is interpolated and never guessed.
    """

    def __init__(self, model: Recogniser, seconds: float | None = None) -> None:
        self._new_finder = partial(EventFinder, model, seconds)
        self._detector = (detector_of(model.scorers().values()) or DetectorName()).load()
        sample = self._new_finder()
        self.rate, self.side = max(sample.rate, RATE), max(sample.side, DETECTION_SIDE)
        self.delay = sample.delay + MEMORY
        self.source: Clip | None = None
        self.on_step: Callable[[int, Step], object] = lambda number, step: None
        """Told of each sighting of each person."""
        self._numbered = 0
        self._people: dict[int, _Person] = {}
        self._frames: deque[tuple[np.ndarray, float]] = deque()

    def push(self, frame: np.ndarray, time: float, hurry: bool = False) -> list[Event]:
        """Take uint8 RGB (H,W,3), and return the events that are now known to begin or end."""
        events = []
        if self._frames:
            last, seen = self._frames[-1]
            if frame.shape != last.shape or not 0 < time - seen <= MEMORY:
                events = self.flush()
        if not self._frames:
            side = int(np.clip(min(frame.shape[:2]), QUICK_SIDE, DETECTION_SIDE))
            self._track = PeopleTracker(VideoDetector(self._detector, side), self._numbered + 1)
            self._origin = self._due = self._looked = time
        self._frames.append((frame, time))
        if hurry:
            for person in self._people.values():
                if person.seen == self._looked:
                    events += person.show(self._frames, time, hurry)
        elif time >= self._due - 0.5 / self.rate:
            events += self._look(frame, time)
        while self._frames[0][1] < time - MEMORY - 2 / RATE:
            self._frames.popleft()
        return events

    def flush(self) -> list[Event]:
        """At a gap or the end: end every open event. Whoever is seen next gets a new number."""
        events = []
        for person in self._people.values():
            stayed = person.seen == self._looked
            events += person.leave(self._frames, np.inf if stayed else person.seen + _MARGIN)
        self._people.clear()
        self._frames.clear()
        return events

    def warm_up(self) -> None:
        self._new_finder().warm_up()
        self._detector(np.zeros((DETECTION_SIDE, DETECTION_SIDE, 3), np.uint8))

    def _look(self, frame: np.ndarray, time: float) -> list[Event]:
        self._due = self._origin + (round((time - self._origin) * RATE) + 1) / RATE
        self._looked, events = time, []
        small = resize(frame, shrunk(frame.shape[1::-1], DETECTION_SIDE))
        for number, step in self._track(small, time):
            self.on_step(number, step)
            self._numbered = max(self._numbered, number)
            if number not in self._people:
                finder = self._new_finder()
                finder.source = self.source
                self._people[number] = _Person(number, finder, step.time - _MARGIN)
            self._people[number].add(step)
        for number, person in list(self._people.items()):
            if person.seen == time:
                events += person.show(self._frames, time)
            elif time - person.seen >= MEMORY:
                events += self._people.pop(number).leave(self._frames, person.seen + _MARGIN)
        return events


class _Person:
    """One stay in the picture. It remembers no more of the route than an event may yet need."""

    def __init__(self, number: int, finder: EventFinder, since: float) -> None:
        self._number, self._finder, self._shown = number, finder, since
        self._route: list[Step] = []
        self._open: Event | None = None
        """Its box is what the person has covered so far."""

    @property
    def seen(self) -> float:
        return self._route[-1].time

    def add(self, step: Step) -> None:
        self._route.append(step)
        while self._route[1:] and self._route[1].time < self._shown - 2 * self._finder.delay:
            if self._open:
                self._open = self._placed(self._open, self._route[1].time)
            del self._route[0]

    def show(self, frames: Frames, until: float, hurry: bool = False) -> list[Event]:
        """Give the finder those of the frames that it has not had, up to a time."""
        events = []
        for frame, time in frames:
            if self._shown < time <= until:
                self._shown, scale = time, np.tile(frame.shape[1::-1], 2)
                _, box, room = step_at(self._route, time)
                events += self._finder.push(frame, time, scale * box, scale * room, hurry)
        return list(map(self._own, events))

    def leave(self, frames: Frames, until: float) -> list[Event]:
        return self.show(frames, until) + list(map(self._own, self._finder.flush()))

    def _own(self, event: Event) -> Event:
        event = replace(event, person=self._number, box=self._open.box if self._open else None)
        event = self._placed(event, event.start if event.end is None else event.end)
        self._open = event if event.end is None else None
        return event

    def _placed(self, event: Event, until: float) -> Event:
        box = box_between(self._route, event.start, max(until, event.start), event.box)
        return replace(event, box=box)
