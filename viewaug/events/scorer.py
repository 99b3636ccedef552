"""What a method offers for finding events: the scores of any windows of footage in memory."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from viewaug.data.cache.people import People
from viewaug.data.cache.product import Product
from viewaug.data.cache.settings import CropSettings
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.protocol.untrimmed import Span
from viewaug.events.footage import Footage
from viewaug.perception.detectors import Detector, load_detector

PERSON_SIDE = 720
"""A `Scorer.side` that leaves a distant person enough pixels for a close-up."""


class DetectorName(NamedTuple):
    kind: str = "detr"
    weights: str | None = None
    rate: float | None = None
    """Thorough looks a second. None is the quick ones of `PersonBoxes`."""

    @property
    def product(self) -> Product:
        """Its looks at a clip, as the cache names them."""
        if self.rate is None:
            return PersonBoxes(self.weights)
        return People(CropSettings(self.kind, weights=self.weights, rate=self.rate))  # type: ignore[arg-type]

    def load(self) -> Detector:
        if self.rate is None:
            return PersonBoxes(self.weights).detector()
        return load_detector(self.kind, self.weights)


class Scorer(ABC):
    """One serves one stream of frames, and may keep what its overlapping windows share."""

    seconds: float
    """The longest window that it has learned from."""
    frames: int
    """How many it takes from a window."""
    costly: bool = True
    """A costly scorer is given fewer windows, of fewer lengths."""
    detector: DetectorName | None = None
    """What finds the person for it, if it follows one."""
    side: int = 480
    """The short side of the largest frames that are of use to it."""

    @abstractmethod
    def score(self, footage: Footage, spans: Sequence[Span]) -> np.ndarray:
        """Probabilities (spans, classes). Later calls have later footage."""


def detector_of(scorers: Iterable[Scorer]) -> DetectorName | None:
    return next(filter(None, (scorer.detector for scorer in scorers)), None)
