"""From detections to one person's track, and from that to a window that holds still."""

from collections import defaultdict
from functools import partial

import numpy as np

from viewaug.perception.boxes import iou, union
from viewaug.perception.linking import Linker, Track

_ROAM = 1.25
"""A window stays put until holding the person would make it this many times their size."""

_ZOOM = 2.0
"""Or until their size has changed this many times over, which is more than sitting down does."""

_GLIDE = 0.5
"""Seconds before and after a move over which the window glides."""


def follow(
    detections: list[np.ndarray], rate: float, region: np.ndarray | None = None
) -> np.ndarray | None:
    """The main person's box (S,4) at each of S steps, or None if there is never anyone.

    `detections` holds (N,5) boxes and scores, `rate` times a second. The main person is the one
    who is largest for longest, or whose path fits the box `region` best. Before they come and
    after they leave, the next such takes over. Steps with nobody are filled from those around them.
    """

    def prominence(track: dict[int, np.ndarray]) -> float:
        seen = np.array(list(track.values()))
        if region is not None:
            return len(seen) * float(iou(union(seen), region))
        return (seen[:, 4] * np.sqrt((seen[:, 2:4] - seen[:, :2]).prod(axis=1))).sum()

    link = Linker()
    linked: dict[Track, dict[int, np.ndarray]] = defaultdict(dict)
    for step, found in enumerate(detections):
        for row, owner in link(step / rate, found).items():
            linked[owner][step] = found[row]

    boxes = np.full((len(detections), 4), np.nan)
    taken = np.zeros(len(detections), bool)
    tracks = sorted(linked.values(), key=prominence, reverse=True)
    for track in tracks:
        span = slice(min(track), max(track) + 1)
        glimpse = len(track) == 1 and len(tracks[0]) > 2
        if not glimpse and not taken[span].any():
            taken[span] = True
            boxes[list(track)] = [detection[:4] for detection in track.values()]
    known = np.flatnonzero(np.isfinite(boxes[:, 0]))
    return interpolate(np.arange(len(boxes)), known, boxes[known]) if len(known) else None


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
    held = interpolate(times, steps, _hold(wanted, widest))

    span = 2 * int(np.searchsorted(times, _GLIDE)) + 1
    glide = partial(uniform_filter1d, size=span, axis=0, mode="nearest")
    # Widening and then averaging over the same span is smooth, and never too small for a box.
    needed = (held[:, 2:] - held[:, :2]).max(axis=1, keepdims=True)
    side = np.round(glide(maximum_filter1d(needed, span, axis=0, mode="nearest"))).clip(1, widest)
    person = interpolate(times, steps, wanted)
    corner = (glide(held[:, :2] + held[:, 2:]) - side) / 2
    corner = corner.clip(person[:, 2:] - side, person[:, :2])
    spare = room - side
    corner = np.where(spare < 0, spare / 2, corner.clip(0, spare))
    # The nudge keeps a window that sits on a half pixel from flickering between two.
    return np.hstack([np.round(corner + 1e-3), side, side]).astype(np.int32)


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


def interpolate(at: np.ndarray, known: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The boxes (T,4) `at` some times, from those (S,4) at the `known` ones."""
    return np.column_stack([np.interp(at, known, edge) for edge in boxes.T])
