"""Deciding, from one look to the next, which detection continues which track.

Looks are too far apart for a walker's boxes to overlap, so they are matched by distance, in the
person's own size. As in ByteTrack (Zhang et al., ECCV 2022), a doubtful detection may continue a
track, but starts none.
"""

from dataclasses import dataclass

import numpy as np

from viewaug.perception.boxes import iou

MEMORY = 2.0
"""Seconds for which a person may go undetected and be known again by their place."""

RECALL = 10.0
"""Seconds for which they may be known again by their colours."""

_SPEED = 1.5
"""The most that a person moves in a second, in their own heights."""

_ALIKE = 0.25
"""The Hellinger distance up to which two sets of colours may be one person's."""

_TURN = 0.2
"""What it costs to have stopped or turned back, where colours can settle who is who."""

_CLEAR = 0.1
"""A person's colours are learnt only while their box overlaps any other by less than this."""


@dataclass(eq=False)
class Track:
    """What is known of one person now. It keeps no history, so that a stream's memory is flat."""

    time: float
    box: np.ndarray
    colours: np.ndarray | None
    moved: np.ndarray | None = None
    """(2,) between the last two sightings, which were `interval` seconds apart."""
    interval: float = 0.0

    def expected(self, time: float) -> np.ndarray:
        """Where the last motion leads, which keeps apart two people who cross."""
        if self.moved is None:
            return self.box
        return self.box + np.tile(self.moved * min((time - self.time) / self.interval, 2), 2)

    def move(self, time: float, box: np.ndarray) -> None:
        self.moved, self.interval = (box - self.box).reshape(2, 2).mean(axis=0), time - self.time
        self.time, self.box = time, box


class Linker:
    """Call it with each look in turn. It never looks ahead."""

    def __init__(self, threshold: float = 0.0) -> None:
        self.tracks: list[Track] = []
        """Those that may still be continued."""
        self._threshold = threshold
        self._time = -np.inf

    def __call__(
        self, time: float, found: np.ndarray, colours: np.ndarray | None = None
    ) -> dict[int, Track]:
        """The track of each row of `found` (N,5) that has one. `colours` (N,C) each sum to one."""
        if time <= self._time:
            raise ValueError(f"A look at {time:g} s cannot follow one at {self._time:g} s.")
        interval, self._time = time - self._time, time
        memory = max(MEMORY, interval) + 1e-6
        patience = memory if colours is None else max(RECALL, memory)
        self.tracks = [track for track in self.tracks if time - track.time <= patience]
        recent = [track for track in self.tracks if time - track.time <= memory]
        lost = [track for track in self.tracks if track not in recent]
        sure = found[:, 4] >= self._threshold

        def unlikeness(track: Track) -> np.ndarray:
            if colours is None or track.colours is None:
                return np.zeros(len(found))
            return np.sqrt((1 - np.sqrt(colours * track.colours).sum(axis=1)).clip(min=0))

        def by_place(track: Track) -> np.ndarray:
            reach = np.clip(_SPEED * interval, 0.5, 1)
            far = _distance(track.expected(time), found) / reach
            if colours is None:
                return far
            far = np.minimum(far, _distance(track.box, found) / reach + _TURN)
            return np.where(far < 1, (far + 3 * unlikeness(track)) / 4, 1)

        def by_colour(track: Track) -> np.ndarray:
            reachable = _distance(track.box, found) < _SPEED * (time - track.time)
            return np.where(reachable, unlikeness(track) / _ALIKE, 1)

        def by_overlap(track: Track) -> np.ndarray:
            return 2 * (1 - iou(track.expected(time), found))

        owners: dict[int, Track] = {}
        stages = [(recent, sure, by_place), (recent, ~sure, by_overlap)]
        for tracks, rows, cost in (
            stages if colours is None else [*stages, (lost + recent, sure, by_colour)]
        ):
            free = [track for track in tracks if track not in owners.values()]
            open_rows = [row for row in np.flatnonzero(rows).tolist() if row not in owners]
            costs = np.array([cost(track)[open_rows] for track in free])
            owners |= {open_rows[j]: free[i] for i, j in _pairs(costs)}

        for row, detection in enumerate(found):
            own = None if colours is None else colours[row]
            if track := owners.get(row):
                track.move(time, detection[:4])
                clear = (iou(detection, found[sure]) > _CLEAR).sum() <= 1
                if own is not None and track.colours is not None and sure[row] and clear:
                    track.colours = 0.7 * track.colours + 0.3 * own
            elif sure[row]:
                owners[row] = Track(time, detection[:4], own)
                self.tracks.append(owners[row])
        return dict(sorted(owners.items()))


def _distance(box: np.ndarray, found: np.ndarray) -> np.ndarray:
    """How far the corners of each detection are from those of `box`, in its longer side."""
    shifts = (found[:, :4] - box).reshape(-1, 2, 2)
    return np.linalg.norm(shifts, axis=2).mean(axis=1) / (box[2:] - box[:2]).max()


def _pairs(costs: np.ndarray) -> list[tuple[int, int]]:
    """The cheapest matching of rows with columns. A cost of 1 or more is no match."""
    from scipy.optimize import linear_sum_assignment

    if not costs.size:
        return []
    pairs = zip(*linear_sum_assignment(costs.clip(max=1)), strict=True)
    return [(i, j) for i, j in pairs if costs[i, j] < 1]
