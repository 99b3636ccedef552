"""From MiDaS's inverse depth, with an arbitrary scale and shift in each frame, to distance."""

from dataclasses import dataclass

import numpy as np

_STILL_SHARE = 0.6
"""The share of a picture that is taken to be background, unchanged between frames."""

_PERCENTILES = (1, 99.8)
"""Of a clip's farthest and nearest points. The person is often nearest, and may be small."""


@dataclass(frozen=True)
class ClipScale:
    """One scale for all the frames of a clip."""

    anchor: np.ndarray
    """The frame to which the others are aligned."""
    farthest: float
    nearest: float

    @classmethod
    def fit(cls, disparities: list[np.ndarray]) -> "ClipScale":
        anchor = _standardised(disparities[len(disparities) // 2])
        aligned = [align(disparity, anchor) for disparity in disparities]
        farthest, nearest = np.percentile(aligned, _PERCENTILES)
        return cls(anchor, float(farthest), float(nearest))

    def nearness(self, disparity: np.ndarray) -> np.ndarray:
        """Float32 (h,w), from 0 at the clip's farthest points to 1 at its nearest."""
        span = self.nearest - self.farthest
        if span < 1e-6:
            return np.full(disparity.shape, 0.5, np.float32)
        nearness = (align(disparity, self.anchor) - self.farthest) / span
        return nearness.clip(0, 1).astype(np.float32)


def align(disparity: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Scale and shift a map to match `anchor` where the two agree best, ignoring what moved.

    Matching spreads, where regression would flatten the map, also suits a camera that moves.
    """
    aligned = _standardised(disparity) * anchor.std() + anchor.mean()
    for _ in range(6):
        error = np.abs(aligned - anchor)
        still = error <= np.quantile(error, _STILL_SHARE)
        ours, theirs = aligned[still], anchor[still]
        gain = theirs.std() / ours.std() if min(ours.std(), theirs.std()) > 1e-3 else 1.0
        aligned = (aligned - ours.mean()) * gain + theirs.mean()
    return aligned


def to_distance(nearness: np.ndarray, near: float, far: float) -> np.ndarray:
    """Nearness is linear in inverse distance."""
    return 1 / (1 / far + nearness * (1 / near - 1 / far))


def _standardised(disparity: np.ndarray) -> np.ndarray:
    values = disparity.astype(np.float64)
    spread = values.std()
    if spread <= 1e-6 * np.abs(values).max():  # Constant, up to rounding.
        return np.zeros_like(values)
    return (values - values.mean()) / spread
