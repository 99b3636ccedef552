"""How much moves in a clip, whatever the sensor's noise and the light do."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viewaug.data.cache.product import ArrayProduct
from viewaug.data.clip import Clip
from viewaug.data.sampling import spread
from viewaug.perception.change import changed, thumbnail
from viewaug.video.decode import iter_frames, probe
from viewaug.video.info import time_grid

_FRAMES = 5
_SIDE = 192


def sampled_frames(clip: Clip, count: int, side: int) -> list[np.ndarray]:
    """Frames spread over a clip, shrunk to a short `side`."""
    grid = time_grid(clip.video, probe(clip.video, clip.fps), clip.start, clip.end, None)
    numbers, segment = spread(0, grid.count, count).tolist(), (clip.video, clip.start, clip.end)
    return list(iter_frames(*segment, fps=clip.fps, short_side=side, numbers=numbers))


@dataclass(frozen=True)
class Movement(ArrayProduct):
    """The share of the picture that changes, between the parts of a clip: their median."""

    kind = "movement"

    def compute(self, clip: Clip) -> np.ndarray:
        thumbnails = map(thumbnail, sampled_frames(clip, _FRAMES, _SIDE))
        return np.array(np.median([changed(*pair).mean() for pair in pairwise(thumbnails)]))
