"""From detections to one person's track, and from that to a window that holds still."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

_MEMORY = 2.0
"""Seconds for which a person may go undetected and keep their track."""

_SPEED = 1.5
"""The most that a person moves in a second, in their own heights."""

_ROAM = 1.25
"""A window stays put until holding the person would make it this many times their size."""

_ZOOM = 2.0
"""Or until their size has changed this many times over, which is more than sitting down does."""

_GLIDE = 0.5
"""Seconds before and after a move over which the window glides."""


@dataclass
class _Track:
    steps: list[int] = field(default_factory=list)
    boxes: list[np.ndarray] = field(default_factory=list)
    prominence: float = 0.0

    def add(self, step: int, detection: np.ndarray) -> None:
        self.steps.append(step)
        self.boxes.append(detection[:4])
        self.prominence += detection[4] * np.sqrt(np.prod(detection[2:4] - detection[:2]))

    def expected(self, step: int) -> np.ndarray:
        """Where the last motion leads, which keeps apart two people who cross."""
        if len(self.steps) < 2:
            return self.boxes[-1]
        moved = (self.boxes[-1] - self.boxes[-2]).reshape(2, 2).mean(axis=0)
        ahead = min((step - self.steps[-1]) / (self.steps[-1] - self.steps[-2]), 2)
        return self.boxes[-1] + np.tile(moved * ahead, 2)


def follow(detections: list[np.ndarray], rate: float) -> np.ndarray | None:
    """The main person's box (S,4) at each of S steps, or None if there is never anyone.

    `detections` holds (N,5) boxes and scores, `rate` times a second. The main person is the one
    who is largest for longest. Before they come and after they leave, the next such takes over.
    Steps with nobody are filled from those around them.
    """
    boxes = np.full((len(detections), 4), np.nan)
    taken = np.zeros(len(detections), bool)
    tracks = sorted(_link(detections, rate), key=lambda track: -track.prominence)
    for track in tracks:
        span = slice(track.steps[0], track.steps[-1] + 1)
        glimpse = len(track.steps) == 1 and len(tracks[0].steps) > 2
        if not glimpse and not taken[span].any():
            taken[span] = True
            boxes[track.steps] = track.boxes
    known = np.flatnonzero(np.isfinite(boxes[:, 0]))
    return _interpolate(np.arange(len(boxes)), known, boxes[known]) if len(known) else None


def steady_windows(
    boxes: np.ndarray, rate: float, times: np.ndarray, margin: float, frame: tuple[int, int]
) -> np.ndarray:
    """Square windows, int32 (T,4) left, top, width, height, that hold `boxes` with a margin.

    `boxes` (S,4) come `rate` times a second; `times` (T,) are evenly spaced seconds from the
    first. A window leaves the `frame` (width, height) only for a person longer than its short side.
    """
    from scipy.ndimage import maximum_filter1d, uniform_filter1d

    room = np.array(frame)
    padding = margin * (boxes[:, 2:] - boxes[:, :2])
    wanted = np.hstack([boxes[:, :2] - padding, boxes[:, 2:] + padding]).clip(0, np.tile(room, 2))
    widest = max(min(frame), np.ceil((wanted[:, 2:] - wanted[:, :2]).max()))
    steps = np.arange(len(boxes)) / rate
    held = _interpolate(times, steps, _hold(wanted, widest))

    span = 2 * int(np.searchsorted(times, _GLIDE)) + 1
    glide = partial(uniform_filter1d, size=span, axis=0, mode="nearest")
    # Widening and then averaging over the same span is smooth, and never too small for a box.
    needed = (held[:, 2:] - held[:, :2]).max(axis=1, keepdims=True)
    side = np.round(glide(maximum_filter1d(needed, span, axis=0, mode="nearest"))).clip(1, widest)
    person = _interpolate(times, steps, wanted)
    corner = (glide(held[:, :2] + held[:, 2:]) - side) / 2
    corner = corner.clip(person[:, 2:] - side, person[:, :2])
    spare = room - side
    corner = np.where(spare < 0, spare / 2, corner.clip(0, spare))
    # The nudge keeps a window that sits on a half pixel from flickering between two.
    return np.hstack([np.round(corner + 1e-3), side, side]).astype(np.int32)


def _link(detections: list[np.ndarray], rate: float) -> list[_Track]:
    """Give each detection to the track that it continues best, or to a new one."""
    from scipy.optimize import linear_sum_assignment

    tracks: list[_Track] = []
    alive: list[_Track] = []
    for step, found in enumerate(detections):
        alive = [track for track in alive if step - track.steps[-1] <= max(_MEMORY * rate, 1)]
        cost = np.array([_cost(track, step, found, rate) for track in alive])
        cost = cost.reshape(len(alive), len(found)).clip(max=1)
        owners = {
            j: alive[i] for i, j in zip(*linear_sum_assignment(cost), strict=True) if cost[i, j] < 1
        }
        for j, detection in enumerate(found):
            if j not in owners:
                owners[j] = _Track()
                tracks.append(owners[j])
                alive.append(owners[j])
            owners[j].add(step, detection)
    return tracks


def _cost(track: _Track, step: int, found: np.ndarray, rate: float) -> np.ndarray:
    """How far each detection is from the track, where 1 is too far to be the same person."""
    box = track.expected(step)
    size = (box[2:] - box[:2]).max()
    reach = size * np.clip(_SPEED / rate, 0.5, 1)
    shifts = (found[:, :4] - box).reshape(-1, 2, 2)
    return np.linalg.norm(shifts, axis=2).mean(axis=1) / reach


def _hold(boxes: np.ndarray, widest: float) -> np.ndarray:
    """Replace each run of boxes of about one place and size by their union."""
    held = boxes.copy()
    first, union, smallest, largest = 0, boxes[0], np.inf, 0.0
    for step, box in enumerate(boxes):
        wider = np.r_[np.minimum(union[:2], box[:2]), np.maximum(union[2:], box[2:])]
        smallest, largest = min(smallest, _side(box)), max(largest, _side(box))
        if _side(wider) > min(_ROAM * largest, widest) or largest > _ZOOM * smallest:
            held[first:step] = union
            first, wider, smallest, largest = step, box, _side(box), _side(box)
        union = wider
    held[first:] = union
    return held


def _side(box: np.ndarray) -> float:
    return float((box[2:] - box[:2]).max())


def _interpolate(at: np.ndarray, known: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(at, known, edge) for edge in boxes.T])
