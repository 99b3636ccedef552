"""Where a picture has changed, apart from a sensor's noise and a change of the light."""

import cv2
import numpy as np

_CELLS = 96
"""Along a thumbnail's shorter side. A person whom a detector can find covers dozens of them."""

_CONTRAST = 0.08
"""The least change that counts, as a share of the picture's mean brightness."""

_SIGMAS = 6
_GRAIN = 16
"""Grey levels that may be noise however dark the picture is."""
_MAD_TO_SIGMA = 1.4826
_LIGHT = 1.3
"""Light that grows or fades by this factor shows or hides things, so everything has changed."""


def thumbnail(frame: np.ndarray) -> np.ndarray:
    """Uint8 RGB (H,W,3) to float32 (h,w,3), in which noise is mostly averaged away."""
    small = frame
    while min(small.shape[:2]) >= 2 * _CELLS:  # Halving is OpenCV's fast case.
        small = cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.blur(small.astype(np.float32), (3, 3))


def changed(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Two thumbnails (h,w,3) to a mask (h,w)."""
    if before.shape != after.shape:
        return np.ones(after.shape[:2], bool)
    sparse = np.s_[::3, ::3]
    gain = np.median((after[sparse] + 1) / (before[sparse] + 1), axis=(0, 1))
    if np.abs(np.log(gain)).max() > np.log(_LIGHT):
        return np.ones(after.shape[:2], bool)
    difference = np.abs(after + 1 - gain * (before + 1))
    least = _CONTRAST * (after[sparse].mean() + 1)
    noise = _MAD_TO_SIGMA * np.median(difference[sparse])
    # A camera that moves would pass for noise, were there no limit.
    return difference.max(axis=2) > np.clip(_SIGMAS * noise, least, max(3 * least, _GRAIN))
