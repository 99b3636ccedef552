"""A network's scores of windows in memory."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from viewaug.data.cache.framing import cut, resize
from viewaug.data.cache.people import person_windows
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.protocol.untrimmed import Span
from viewaug.data.sampling import ClipFormat, spread
from viewaug.data.transforms import Crop
from viewaug.events.footage import Excerpt, Footage
from viewaug.events.scorer import DetectorName, Scorer
from viewaug.video.info import shrunk

_CHEAP = 8 * 96 * 96
"""The most pixels in the input of a network that is given many windows."""


class NetworkScorer(Scorer):
    def __init__(
        self, score: Callable[[Tensor], np.ndarray], settings: FrameSettings, clip: ClipFormat
    ) -> None:
        self._score, self._settings, self._format = score, settings, clip
        self.seconds, self.frames = clip.seconds, clip.frames
        self.costly = clip.frames * clip.height * clip.width > _CHEAP
        if crop := settings.crop:
            kind = "faster_rcnn" if crop.detector == "faster_rcnn" else "detr"
            self.detector = DetectorName(
                kind, crop.weights, None if crop.detector == "auto" else crop.rate
            )
        self.side = max(self.side, settings.short_side or min(clip.size))

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        whole: dict[int, np.ndarray] = {}
        return self._score(torch.stack([self._input(footage.excerpt(s), whole) for s in spans]))

    def _input(self, excerpt: Excerpt, whole: dict[int, np.ndarray]) -> Tensor:
        """`whole` keeps the shrunk frames that windows share."""
        frames, info, grid, people = excerpt
        crop, side = self._settings.crop, self._settings.short_side
        follows = people and (crop or people.rooms is not None)
        windows = person_windows(people, info, grid, crop) if people and follows else None
        numbers = spread(0, grid.count, self.frames)
        if windows is None:
            for frame in (frames[n] for n in numbers if id(frames[n]) not in whole):
                whole[id(frame)] = resize(frame, shrunk(info.size, side))
            video = np.stack([whole[id(frames[n])] for n in numbers])
        else:
            size = shrunk((int(windows[:, 2].max()),) * 2, side)
            video = np.stack([resize(cut(frames[n], windows[n]), size) for n in numbers])
        return Crop.whole(video.shape[1:3], self._format.size).video(video)
