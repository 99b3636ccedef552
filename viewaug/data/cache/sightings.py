"""Sparse person boxes, as a product that every method may share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewaug.data.cache.entry import Entry
from viewaug.data.cache.product import MODEL_THREADS, Content, Product
from viewaug.data.cache.settings import CropSettings
from viewaug.data.cache.stamp import model_stamp
from viewaug.data.clip import Clip
from viewaug.perception.detectors import DETR, Detector, detector_version, load_detector
from viewaug.perception.hub import model_at_hand
from viewaug.perception.sightings import Sightings, is_searched, look, look_numbers
from viewaug.video.decode import probe
from viewaug.video.info import time_grid


@dataclass(frozen=True, slots=True)
class CachedSightings:
    entry: Entry
    clip: Clip

    def read(self) -> Sightings:
        records = self.entry.read(range(self.entry.length))
        people = [np.frombuffer(found, "<f4").reshape(-1, 5) for found in records]
        everybody = Sightings(np.array(self.entry.facts["times"]), people)
        return singled_out(self.clip, everybody) or everybody


def singled_out(clip: Clip, everybody: Sightings | None = None) -> Sightings | None:
    """The person whom the clip's box marks, or None if it has no box."""
    if clip.box is None:
        return None
    return (everybody or Sightings(np.zeros(0), [])).within(
        clip.box, probe(clip.video, clip.fps).size
    )


@dataclass(frozen=True)
class PersonBoxes(Product[CachedSightings]):
    """Four of DETR's looks at a clip, or one a second if that is more."""

    kind = "person_boxes"
    version = 2
    threads = MODEL_THREADS

    weights: str | None = None
    """A Hugging Face name or a folder. None is COCO's."""

    @classmethod
    def of(cls, crop: CropSettings) -> "PersonBoxes":
        """With the run's `crop.weights`, unless those are Faster R-CNN's."""
        return cls(None if crop.detector == "faster_rcnn" else crop.weights)

    def detector(self) -> Detector:
        return load_detector("detr", self.weights)

    def require_detector(self) -> None:
        """Download it, or refuse, before any long work."""
        if not model_at_hand(self.weights or DETR):
            self.detector()

    def key(self, clip: Clip) -> object:
        return self._model

    @cached_property
    def _model(self) -> str:
        return model_stamp(detector_version("detr", self.weights))

    def load(self, clips: Sequence[Clip]) -> None:
        if any(is_searched(probe(clip.video, clip.fps)) for clip in clips):
            self.detector()

    def unload(self) -> None:
        load_detector.cache_clear()

    def plan(self, clip: Clip) -> Content:
        info = probe(clip.video, clip.fps)
        grid = time_grid(clip.video, info, clip.start, clip.end, None)
        numbers = look_numbers(info, grid)

        def records() -> Iterator[bytes]:
            if numbers:
                detector = self.detector()
                for found in look(detector, clip.video, info, grid, numbers, clip.box):
                    yield found.astype("<f4").tobytes()

        times = [number / grid.fps for number in numbers]
        return Content(records(), len(numbers), 200 * len(numbers), {"times": times})

    def open(self, clip: Clip, entry: Entry) -> CachedSightings:
        return CachedSightings(entry, clip)
