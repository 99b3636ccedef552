"""A large clip is decoded once for all its products, which come out the same."""

from dataclasses import dataclass

import numpy as np
import pytest

from tests.video.recorded import B_FRAMES, numbers, record, spoil
from viewaug.data.cache import together
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.product import ArrayProduct
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.frozen import FrozenClip
from viewaug.video.container import VideoFile
from viewaug.video.decode import decoded_once

FRAMES = Frames(FrameSettings())


@dataclass(frozen=True)
class Numbers(ArrayProduct):
    kind = "numbers"
    needs = (FRAMES,)

    rate: float

    def compute(self, clip, frames):
        return np.array(numbers(clip.video, clip.start, clip.end, max_fps=self.rate))


PRODUCTS = [Numbers(7), Numbers(25), FRAMES]


@pytest.fixture
def decodings(monkeypatch):
    """The time at which each pass over a file starts. The painted clips count as large."""
    starts, real = [], VideoFile._decode_from
    monkeypatch.setattr(together, "LEAST_PIXELS", 96 * 32)
    monkeypatch.setattr(VideoFile, "_decode_from", lambda *a: starts.append(a[1]) or real(*a))
    return starts


def filled(folder, clips):
    for product in PRODUCTS:
        Cache(folder).get(product, clips)
    return {path.name: path.read_bytes() for path in folder.rglob("*.bin")}


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.ts"])
def test_one_decoding_gives_the_same_entries(tmp_path, decodings, name):
    path = record(tmp_path / name, range(100), options=B_FRAMES)
    clips = [Clip(path, "", "", start=a, end=b) for a, b in [(None, None), (1.01, 2.33), (3, 9)]]
    for clip in clips:  # One at a time, since a clip whose folder is busy is left for later.
        together.fill_together(Cache(tmp_path / "together"), PRODUCTS, [clip])
    entries = filled(tmp_path / "together", clips)
    assert decodings == [0, 1.01, 3]
    assert len(entries) == 9 and entries == filled(tmp_path / "apart", clips)


@pytest.mark.parametrize(("limit", "value"), [("LEAST_PIXELS", 10**4), ("MOST_BYTES", 10**5)])
def test_a_small_or_a_long_clip_is_not_held(tmp_path, decodings, monkeypatch, limit, value):
    monkeypatch.setattr(together, limit, value)
    clip = Clip(record(tmp_path / "a.mp4", range(50)), "", "")
    together.fill_together(Cache(tmp_path), PRODUCTS, [clip])
    assert not decodings


def test_a_frozen_clip_is_still_named_and_never_cached(tmp_path, decodings):
    clips = [Clip(spoil(record(tmp_path / "a.mp4", range(100)), range(25, 75)), "", "")]
    together.fill_together(cache := Cache(tmp_path / "cache"), PRODUCTS, clips)
    assert decodings and not list(cache.folder.rglob("*.bin"))
    with pytest.raises(FrozenClip):
        cache.get(FRAMES, clips)


def test_what_lies_outside_the_held_segment_comes_from_the_file(tmp_path):
    path = record(tmp_path / "a.mp4", range(100), options=B_FRAMES)
    with decoded_once(path, 1, 2):
        assert numbers(path) == list(range(100))
        assert numbers(path, 1, 2) == list(range(25, 50))
