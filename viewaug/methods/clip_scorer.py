"""The scores of windows in memory, for a method that knows only how to score a clip."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from viewaug.data.clip import Clip
from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.events.scorer import Scorer
from viewaug.perception.boxes import union
from viewaug.video.arrays import as_video


class ClipScorer(Scorer):
    """A window is a segment of its file. One of a live stream is written to a file of its own."""

    frames = 32

    def __init__(self, score: Callable[[Clip], np.ndarray], seconds: float) -> None:
        self._score, self.seconds = score, seconds

    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        return np.array([self._window(footage, span) for span in spans])

    def _window(self, footage: Footage, span: Span) -> np.ndarray:
        frames, info, _, people = footage.excerpt(span)
        box = None
        if people and people.rooms is not None:
            covered = union(np.concatenate(people.people)) / np.tile(info.size, 2)
            box = tuple(covered.clip(0, 1).tolist())
        if source := footage.source:
            return self._score(replace(source, start=span[0], end=span[1], box=box or source.box))
        with as_video(np.stack(frames), info.fps) as path:
            return self._score(Clip(path, "", "", box=box))
