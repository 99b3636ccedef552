from dataclasses import replace

import numpy as np
import pytest

from tests.hf.scenes import red, scene
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.settings import CropSettings, FrameSettings
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.sampling import ClipFormat
from viewaug.methods.hf.shots import ShotFormat
from viewaug.methods.network.inputs import read_windows

SHOTS = ShotFormat(frames=4, side=64, seconds=4)


@pytest.fixture
def sightings(models, looks):
    return lambda clip: Cache(None).get(PersonBoxes(models["detr"]), [clip])[0].read()


def extent(picture):
    """The width and height of what is red."""
    return red(picture).any(axis=0).sum(), red(picture).any(axis=1).sum()


def test_looks_are_four_a_clip_or_one_a_second_and_none_in_a_tiny_picture(tmp_path, sightings):
    short, long = scene(tmp_path / "a.nut"), scene(tmp_path / "b.nut", frames=90)
    assert sightings(short).times.tolist() == [0.1, 0.4, 0.7, 1.0]
    assert sightings(short).main_person().round().tolist() == [[100, 40, 120, 80]] * 4
    assert sightings(replace(long, start=2, end=8)).times.tolist() == [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]
    assert len(sightings(scene(tmp_path / "c.nut", frames=1)).people) == 1
    assert sightings(scene(tmp_path / "d.nut", (48, 64), (9, 9, 9, 9))).main_person() is None


def test_a_large_picture_that_seems_empty_is_searched_again_in_full(tmp_path, sightings, looks):
    sightings(scene(tmp_path / "someone.nut", (640, 480), frames=1))
    sightings(scene(tmp_path / "nobody.nut", (640, 480), None, frames=1))
    assert looks == [256, 256, 480]


@pytest.mark.parametrize(
    ("size", "box"), [((320, 100), (290, 30, 20, 40)), ((100, 320), (40, 270, 20, 40))]
)
def test_both_shots_hold_a_person_at_the_edge_in_proportion(tmp_path, sightings, size, box):
    clip = scene(tmp_path / "a.nut", size, box)
    (take,) = SHOTS.takes(clip, sightings(clip))
    assert take.close.video.shape == (4, 64, 64, 3) and take.wide.video.shape == (2, 64, 64, 3)
    np.testing.assert_allclose(extent(take.close.video[0]), (25, 49), atol=2)
    np.testing.assert_allclose(extent(take.wide.video[0]), (13, 26), atol=2)


def test_the_close_up_follows_a_walker_through_every_window(tmp_path, sightings):
    clip = scene(tmp_path / "a.nut", (320, 120), (10, 40, 20, 40), (2.5, 0), frames=110)
    takes = list(SHOTS.takes(clip, sightings(clip)))
    assert [(take.start, take.end) for take in takes] == [(0, 4), (4, 8), (8, 11)]
    widths, heights = np.transpose([extent(frame) for t in takes for frame in t.close.video])
    assert heights.min() > 32 and (widths > 0.4 * heights).all()


def test_a_stretch_of_a_recording_with_nobody_in_it_is_seen_whole(tmp_path, sightings):
    leaving = scene(tmp_path / "a.nut", (160, 120), (100, 40, 20, 40), (3, 0), frames=80)
    takes = SHOTS.takes(leaving, sightings(leaving))
    assert [take.wide is None for take in takes] == [False, True]


def test_black_borders_are_left_out_of_the_wide_shot(tmp_path, sightings):
    clip = scene(tmp_path / "a.nut", (320, 120), (230, 40, 20, 40), border=60)
    (take,) = SHOTS.takes(clip, sightings(clip))
    assert take.wide.squares[0].tolist() == [140, 0, 120, 120]


@pytest.mark.parametrize("grey", [0, 110])
def test_with_nobody_the_whole_picture_is_padded_and_not_stretched(tmp_path, sightings, grey):
    clip = scene(tmp_path / "a.nut", (100, 200), None, grey=grey)
    (take,) = SHOTS.takes(clip, sightings(clip))
    assert take.wide is None and take.close.squares[0].tolist() == [-50, 0, 200, 200]
    assert (take.close.video[:, :, 17:47] == grey).all() and not take.close.video[:, :, :15].any()


def test_the_automatic_crop_takes_only_small_people_and_shares_its_looks(tmp_path, models, looks):
    boxes = {"small": (100, 40, 20, 40), "large": (60, 5, 50, 110), "nobody": None}
    clips = [scene(tmp_path / f"{name}.nut", box=box) for name, box in boxes.items()]
    settings = FrameSettings(crop=CropSettings("auto", weights=models["detr"]))
    cache = Cache(tmp_path / "cache")
    cached = cache.get(Frames(settings), clips)
    assert [each.cropped for each in cached] == [True, False, False]
    assert cached[0].windows([0]).tolist() == [[86, 36, 48, 48]]

    cache.get(PersonBoxes(models["detr"]), clips)
    ((_, _, frames),) = read_windows(clips[0], cache, settings, ClipFormat(2, 48, 48))
    assert np.array_equal(frames, cached[0].read([3, 9])) and len(looks) == len(
        clips
    )  # Nothing moves.
