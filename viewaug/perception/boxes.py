"""Arithmetic on boxes, which are arrays (...,4) of left, top, right and bottom."""

import numpy as np


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:4] - boxes[..., :2]).clip(min=0).prod(axis=-1)


def intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Boxes that do not meet give one with no `area`."""
    low = np.maximum(first[..., :2], second[..., :2])
    return np.concatenate([low, np.minimum(first[..., 2:4], second[..., 2:4])], axis=-1)


def iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    shared = area(intersection(first, second))
    return shared / (area(first) + area(second) - shared)


def share_inside(boxes: np.ndarray, region: np.ndarray) -> np.ndarray:
    return area(intersection(boxes, region)) / area(boxes)


def union(boxes: np.ndarray) -> np.ndarray:
    """The box (4,) around all of (N,4)."""
    return np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:4].max(axis=0)]


def distinct(found: np.ndarray) -> np.ndarray:
    """Detections (N,5) without those that repeat a better one, or box half of the same person."""
    found = found[np.argsort(-found[:, 4], kind="stable")]
    inside = share_inside(found[:, None], found)
    repeats = (np.maximum(inside, inside.T) > 0.9) & (iou(found[:, None], found) > 0.4)
    return found[~np.tril(repeats, -1).any(axis=1)]


def room_around(box: np.ndarray, others: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """As much of the frame as holds all of `box` (4,) and as little as it can of `others` (N,4)."""
    room = np.array([0.0, 0.0, *size])
    for other in others[np.argsort(-iou(others, box), kind="stable")]:
        if area(intersection(room, other)) > 0:
            edges = np.r_[np.minimum(other[2:4], box[:2]), np.maximum(other[:2], box[2:4])]
            cuts = intersection(room, np.where(np.eye(4, dtype=bool), edges, room))
            room = cuts[np.lexsort([-area(cuts), area(intersection(cuts, other))])[0]]
    return room
