"""Clips without labels, and the ways in which they are shown to a network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile

import numpy as np
import torch
from torch import Tensor

from viewaug.data.cache.framing import Framing, decode_frame
from viewaug.data.cache.people import cached_people
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.sampling import Augmentation, ClipFormat, random_spread, spread
from viewaug.data.transforms import Crop, jitter_colour, to_video
from viewaug.terminal import progress

SPARE = 2
"""A window holds this many times the frames that the network takes, so that its views differ."""


def read_spare(
    clips: Sequence[Clip], cache: Cache, settings: FrameSettings, clip_format: ClipFormat
) -> Tensor:
    """Each clip as one window: uint8 (N, SPARE * T, H, W, 3), at the network's size."""
    length = SPARE * clip_format.frames
    with TemporaryFile() as file:  # A large network's windows take gigabytes.
        shape = len(clips), length, *clip_format.size, 3
        windows = torch.from_numpy(np.memmap(file, np.uint8, "w+", shape=shape))
    for number, clip in enumerate(progress(clips, "Reading frames")):
        people = cached_people(clip, settings.crop, cache)
        framing = Framing.of(clip.video, clip.start, clip.end, settings, people, clip.fps)
        encoded = framing.encoded(spread(0, framing.grid.count, length).tolist(), threaded=True)
        crop = Crop.whole(framing.size[::-1], clip_format.size)
        windows[number] = crop.video(np.stack(list(map(decode_frame, encoded))))
    return windows


@dataclass(frozen=True)
class Views:
    """Gives video (B, 3, T, H, W) in [0, 1]. It mirrors only if the run's training did."""

    windows: Tensor
    """uint8 (N, SPARE * T, H, W, 3)."""
    augment: Augmentation
    batch_size: int
    device: torch.device

    def plain(self, indices: Tensor) -> Iterator[Tensor]:
        """Batches of whole windows, as in a test."""
        return (self._whole(batch, 0) for batch in indices.split(self.batch_size))

    def pair(self, indices: Tensor) -> tuple[Tensor, Tensor]:
        """One batch of whole windows, and the same again in other frames and mirrored."""
        other = self._whole(indices, 1)
        return self._whole(indices, 0), other.flip(-1) if self.augment.flip else other

    def random(self, indices: Tensor, rng: np.random.Generator) -> Tensor:
        """One batch, changed as the run's training clips were."""
        _, length, height, width, _ = self.windows.shape
        clips = []
        for index in indices.tolist():
            numbers = random_spread(length, length, self.augment.least_time, length // SPARE, rng)
            crop = Crop.random((height, width), (height, width), self.augment, rng)
            clips.append(crop.video(self.windows[index].numpy()[numbers]))
        return jitter_colour(to_video(torch.stack(clips).to(self.device)), self.augment.colour)

    def _whole(self, indices: Tensor, first_frame: int) -> Tensor:
        return to_video(self.windows[indices, first_frame::SPARE].to(self.device))
