"""The frames of a clip, as a product."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from functools import cached_property

from viewaug.data.cache.cached_clip import CachedClip
from viewaug.data.cache.entry import Entry
from viewaug.data.cache.framing import Framing
from viewaug.data.cache.people import people_product, read_people
from viewaug.data.cache.product import Content, Product
from viewaug.data.cache.settings import CameraSettings, FrameSettings
from viewaug.data.cache.sightings import CachedSightings
from viewaug.data.clip import Clip
from viewaug.video.info import VideoInfo


@dataclass(frozen=True)
class Frames(Product[CachedClip]):
    kind = "frames"

    settings: FrameSettings
    camera: CameraSettings = field(default_factory=CameraSettings)

    @cached_property
    def needs(self) -> tuple[Product, ...]:
        return (people_product(self.settings.crop),) if self.settings.crop else ()

    def key(self, clip: Clip) -> object:
        return self.settings

    def plan(self, clip: Clip, people: Entry | CachedSightings | None = None) -> Content:
        found = read_people(clip, self.settings.crop, people)
        framing = Framing.of(clip.video, clip.start, clip.end, self.settings, found, clip.fps)
        grid, windows = framing.grid, () if framing.windows is None else framing.windows

        def records() -> Iterator[bytes]:
            yield from framing.encoded()
            yield from (window.astype("<i4").tobytes() for window in windows)

        facts = {
            "count": grid.count,
            "fps": grid.fps,
            "size": framing.size,
            "source": astuple(framing.info),
        }
        return Content(records(), grid.count + len(windows), framing.estimated_bytes(), facts)

    def open(self, clip: Clip, entry: Entry, people: object = None) -> CachedClip:
        facts = entry.facts
        source, (width, height) = VideoInfo.restore(facts["source"]), facts["size"]
        lens = self.camera.for_video(source, clip.intrinsics)
        return CachedClip(clip, facts["count"], facts["fps"], (width, height), source, lens, entry)
