"""From a window's flow to its descriptor: which way things move, where, and when.

The histograms are those of flow and of motion boundaries (Dalal et al., 2006), and of acceleration.
"""

from collections.abc import Iterable

import numpy as np
import torch

from viewaug.methods.flow.fields import CELLS
from viewaug.methods.linear.head import Descriptor

_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_LEFT_FOR_RIGHT, _UP_FOR_DOWN = (4 - np.arange(8)) % 8, -np.arange(8) % 8
_MIRRORED = np.r_[_LEFT_FOR_RIGHT, 8 + _UP_FOR_DOWN, 16 + _LEFT_FOR_RIGHT, 24 + _LEFT_FOR_RIGHT]
"""The channel of `_histograms` that each becomes in a mirror."""
_FEWEST_STEPS = 2


def describe(windows: Iterable[np.ndarray]) -> Descriptor:
    """Each window's fields (T, CELLS, CELLS, 2) -> one batch. A mirror image has the same row."""
    rows = list(map(_blocks, windows))
    return {name: torch.from_numpy(np.stack([row[name] for row in rows])) for name in rows[0]}


def _blocks(fields: np.ndarray) -> dict[str, np.ndarray]:
    """The cells suit a person who stays in place. Rows and the whole suit one who does not."""
    still = np.zeros((max(_FEWEST_STEPS - len(fields), 0), CELLS, CELLS, 2), np.float32)
    cells = _histograms(np.concatenate([fields, still]))
    places = {
        "cells": cells,
        "rows": cells.max(2, keepdims=True),
        "whole": cells.max((1, 2), keepdims=True),
    }
    return {
        f"{place}.{name}": _either_side(summary).ravel()
        for place, series in places.items()
        for name, summary in _over_time(series).items()
    }


def _histograms(fields: np.ndarray) -> np.ndarray:
    """(T, CELLS, CELLS, 2) -> (T, CELLS / 2, CELLS / 2, 32). Roots keep slow motion in sight."""
    padded = np.concatenate([fields[:1], fields, fields[-1:]])
    fields = (padded[:-2] + 2 * fields + padded[2:]) / 4  # Resampled frames are unevenly spaced.
    change, down, across = np.gradient(fields, axis=(0, 1, 2))
    boundaries = np.stack([across, down], -1)
    vectors = np.stack([fields, boundaries[..., 0, :], boundaries[..., 1, :], change], -2)
    lengths = np.hypot(vectors[..., :1], vectors[..., 1:]) + 1e-3
    along = (vectors.reshape(-1, 2) @ _DIRECTIONS).reshape(*vectors.shape[:-1], -1).clip(min=0)
    votes = along * along * along / lengths**2.5
    return np.sqrt(votes.reshape(len(fields), CELLS // 2, 2, CELLS // 2, 2, -1).mean((2, 4)))


def _over_time(series: np.ndarray) -> dict[str, np.ndarray]:
    """The cosines keep the order of time: the first is a fall, and the second a dip and return."""
    times = (np.arange(len(series), dtype=np.float32) + 0.5) / len(series)
    waves = {
        f"wave_{order}": np.tensordot(np.cos(np.pi * order * times), series, 1) / len(series)
        for order in (1, 2, 3)
    }
    jitter = np.abs(np.diff(series, axis=0)).mean(0)
    levels = {"mean": series.mean(0), "spread": series.std(0), "peak": series.max(0)}
    return levels | waves | {"jitter": jitter}


def _either_side(summary: np.ndarray) -> np.ndarray:
    """(rows, columns, 32), plus its mirror image. The right half would then repeat the left."""
    return (summary + summary[:, ::-1, _MIRRORED])[:, : (summary.shape[1] + 1) // 2]
