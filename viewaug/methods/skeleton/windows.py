"""A clip's joints, from video or from a dataset's own skeletons, cut into the network's input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, grouped, partition
from viewaug.data.dataset import ScoringWindows
from viewaug.data.readers.nucla_skeletons import FPS, is_skeleton, open_archive, read_joints
from viewaug.data.sampling import ClipFormat
from viewaug.methods.skeleton.body import from_blazepose
from viewaug.methods.skeleton.poses import CachedPoses, Poses


@dataclass(frozen=True)
class Track:
    """One person through one clip."""

    clip: Clip
    fps: float
    count: int
    source: CachedPoses | np.ndarray

    def read(self, start: int, length: int) -> Tensor:
        """(T,20,3), from the person's first frame in the stretch to their last.

        Frames in which they were lost are interpolated. With nobody, it is one frame of zeros.
        """
        if isinstance(self.source, np.ndarray):
            joints = torch.from_numpy(self.source[start : start + length])
        else:
            joints = torch.from_numpy(
                from_blazepose(self.source.read(range(start, start + length)))
            )
        return filled(joints)


def filled(joints: Tensor) -> Tensor:
    """(T,20,3) with zeros where the person was lost -> as `Track.read` gives it."""
    found = np.flatnonzero(joints.flatten(1).any(1).numpy())
    if not len(found):
        return joints[:1]
    places = np.interp(range(found[0], found[-1] + 1), found, range(len(found)))
    return at(joints[found], torch.from_numpy(places))


def read_tracks(clips: Sequence[Clip], cache: Cache, detector: str | None = None) -> list[Track]:
    """`detector` names DETR's weights, if they are not COCO's."""
    stored, videos = partition(clips, lambda clip: is_skeleton(clip.video))
    product = Poses(PersonBoxes(detector))
    poses = zip(videos, cache.get(product, videos) if videos else [], strict=True)
    tracks = {clip: Track(clip, each.fps, each.count, each) for clip, each in poses}
    for path, members in grouped(stored, lambda clip: clip.video.parent).items():
        with open_archive(path) as archive:
            for clip in members:
                joints = read_joints(archive, clip.video)
                tracks[clip] = Track(clip, FPS, len(joints), joints)
    return [tracks[clip] for clip in clips]


def at(joints: Tensor, places: Tensor) -> Tensor:
    """Frames (N,20,3), interpolated at fractional `places` (...) -> (...,20,3)."""
    before, after = joints[places.floor().long()], joints[places.ceil().long()]
    return before.lerp(after, places.frac().to(joints.dtype)[..., None, None])


def places_of(shares: Tensor, lengths: Tensor | int) -> Tensor:
    """Shares of a window's time -> places among its frames, each of which sits in mid-interval."""
    return (shares.double() * lengths - 0.5).clamp(min=0).minimum(torch.as_tensor(lengths) - 1)


def middles(frames: int) -> Tensor:
    return (torch.arange(frames) + 0.5) / frames


class JointWindows(ScoringWindows):
    """Every window of every clip, unaugmented, as float32 (frames,20,3)."""

    def __init__(self, tracks: Sequence[Track], frames: int, seconds: float) -> None:
        super().__init__(tracks, ClipFormat(frames=frames, seconds=seconds))  # type: ignore[arg-type]
        self.tracks = tracks

    def whole(self, index: int) -> Tensor:
        """As `Track.read` gives it."""
        return self.tracks[self.owners[index]].read(self.starts[index], self.lengths[index])

    def times(self, index: int) -> tuple[float, float]:
        start, fps = int(self.starts[index]), self.tracks[self.owners[index]].fps
        return start / fps, (start + int(self.lengths[index])) / fps

    def __getitem__(self, index: int) -> Tensor:
        joints = self.whole(index)
        return at(joints, places_of(middles(self.format.frames), len(joints)))
