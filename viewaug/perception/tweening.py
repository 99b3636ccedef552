"""Depth for the frames between keyframes, carried there by optical flow."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

_LEAST_FLOW_SIDE = 32  # OpenCV's DIS needs room for its patches.


@dataclass(frozen=True)
class Keyframe:
    number: int
    grey: np.ndarray
    """Uint8 (h,w)."""
    values: np.ndarray
    """Float32 (h,w)."""


class Tweener:
    """Not to be shared between threads."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)

    def every_frame(
        self, keyframes: Iterator[Keyframe], greys: Iterable[np.ndarray]
    ) -> Iterator[np.ndarray]:
        """A map for each of `greys`. Only the two keyframes around a frame are held."""
        before, after = None, next(keyframes, None)
        for number, grey in enumerate(greys):
            if after is not None and number == after.number:
                yield after.values
                before, after = after, next(keyframes, None)
            else:
                yield self._between([key for key in (before, after) if key], number, grey)

    def _between(self, keys: list[Keyframe], number: int, grey: np.ndarray) -> np.ndarray:
        """Each point comes mostly from the keyframe that is nearer in time and shows it."""
        total, weights = np.zeros((2, *grey.shape), np.float32)
        for key in keys:
            values, picture = self._carry(key, grey)
            mismatch = cv2.blur(cv2.absdiff(picture, grey).astype(np.float32), (5, 5))
            weight = 1 / (abs(key.number - number) * (2 + mismatch) ** 2)
            total += weight * values
            weights += weight
        return total / weights

    def _carry(self, key: Keyframe, grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The keyframe's values and picture, moved to where `grey` shows them."""
        if min(grey.shape) < _LEAST_FLOW_SIDE:
            return key.values, key.grey
        places = self._flow.calc(grey, key.grey, None)  # type: ignore[call-overload]
        places[..., 0] += np.arange(grey.shape[1])
        places[..., 1] += np.arange(grey.shape[0])[:, None]
        values, picture = (
            cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for image in (key.values, key.grey)
        )
        return values, picture
