"""From a file to the network's features."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.commands import settings_of
from tests.skeleton import figures
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.data.readers.nucla_skeletons import read_nucla_skeletons
from viewaug.data.survey.verify import BadRows
from viewaug.errors import UserError
from viewaug.methods.skeleton.body import NAMES
from viewaug.methods.skeleton.examples import Examples, turned
from viewaug.methods.skeleton.features import Features, mirrored
from viewaug.methods.skeleton.poses import Poses
from viewaug.methods.skeleton.windows import JointWindows, Track, read_tracks

WALK = (figures.STANDING + np.arange(12)[:, None, None] * np.array([0.1, 0, 0])).astype("f4")


def stored(tmp_path, joints):
    np.savez(tmp_path / "one.npz", a04_s01_e00_v01=joints * (-1, -1, 1))
    (track,) = read_tracks(read_nucla_skeletons(tmp_path / "one.npz"), Cache(None))
    return track.read(0, track.count).numpy()


@pytest.mark.parametrize("shift", [0, 1, 5, 11])
def test_frames_that_were_sorted_by_name_regain_their_order(tmp_path, shift):
    np.testing.assert_array_equal(stored(tmp_path, np.roll(WALK, shift, axis=0)), WALK)


@pytest.mark.parametrize("lost", [0, np.nan])
def test_lost_frames_are_bridged_and_trimmed(tmp_path, lost):
    joints = WALK.copy()
    joints[[0, 4, 5, 11]] = lost
    np.testing.assert_allclose(stored(tmp_path, joints), WALK[1:11], atol=1e-6)


def test_bad_archives_and_arrays_are_named(tmp_path):
    wrong = {"a01_s09_e00_v01": np.zeros((4, 25, 3)), "a01_s09_e00_v02": np.array([{}])}
    with pytest.raises(BadRows, match=r"(?s)s09_e00_v01 is .*\(4, 25, 3\).*s09_e00_v02") as caught:
        read_nucla_skeletons(figures.archive(tmp_path / "a.npz", **wrong))
    assert len(caught.value.clips) == 54
    (tmp_path / "cut.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:999])
    np.savez(tmp_path / "other.npz", x=WALK)
    for name in ("cut.npz", "other.npz", "absent.npz", "."):
        with pytest.raises(UserError, match=r"data\.root"):
            read_nucla_skeletons(tmp_path / name)


def test_the_real_archive_has_the_published_counts(real_data):
    views = [clip.view for clip in read_nucla_skeletons(real_data / "nucla_skeletons.npz")]
    assert [views.count(view) for view in "123"] == [516, 504, 464]


def test_a_path_across_the_picture_comes_out_in_metres(stand_ins, tmp_path):
    video = figures.film(tmp_path / "a.mp4", [(20 + 5 * step, 80) for step in range(9)])
    (track,) = read_tracks([Clip(video, "", "")], Cache(tmp_path))
    joints = track.read(0, track.count).numpy()
    np.testing.assert_allclose(joints[-1] - joints[0], [[1.6, 0, 0]] * 20, atol=0.05)
    hand = NAMES.index("left hand")
    np.testing.assert_allclose(joints[0, hand] - joints[0, 0], figures.STANDING[hand], atol=1e-5)


def test_a_long_clip_tracked_in_parts_gives_every_frame_in_order(stand_ins, tmp_path, monkeypatch):
    clip = Clip(figures.film(tmp_path / "a.mp4", [(20 + 5 * n, 80) for n in range(9)]), "", "")
    (whole,) = Cache(None).get(Poses(), [clip])
    monkeypatch.setattr("viewaug.methods.skeleton.poses._PART", 0.6)
    (parted,) = Cache(None).get(Poses(), [clip])
    np.testing.assert_allclose(parted.read(range(9)), whole.read(range(9)), atol=1e-4)


@given(st.floats(0.3, 3), st.floats(-5, 5))
def test_features_ignore_the_bodys_size_and_place(size, offset):
    joints = torch.tensor(figures.performance(1, np.random.default_rng(0))[None]).float()
    measure = Features(extended=True).measure
    torch.testing.assert_close(measure(joints * size + offset), measure(joints), atol=5e-3, rtol=0)


def test_a_mirror_swaps_the_arms_and_positive_pitch_looks_from_above():
    left, right = (
        torch.tensor(figures.performance(arm, np.random.default_rng(0))[None]).float()
        for arm in (1, 2)
    )
    poses = [joints - joints[:, :, :1] for joints in (mirrored(left), right)]
    torch.testing.assert_close(*poses, atol=0.05, rtol=0)
    above = turned(left, torch.zeros(1), torch.tensor([30.0]))[0, 0]
    assert above[NAMES.index("head"), 2] < above[NAMES.index("left foot"), 2] - 0.5


@pytest.mark.parametrize(("max_angle", "low", "high"), [(0, 0, 0), (30, 25, 36)])
def test_max_angle_turns_the_joints(max_angle, low, high):
    settings = settings_of("model=skeleton", f"max_angle={max_angle}", "pitch=[0,0]")
    track = Track(Clip("a", "walk", "1"), 30, len(WALK), WALK)
    examples = Examples(JointWindows([track], 16, 4), ["walk"], settings)
    torch.manual_seed(0)
    joints, _ = examples.changed(examples.draw(200), flip=0)
    x, _, z = (joints[:, -1, 0] - joints[:, 0, 0]).T
    assert low <= torch.atan2(z, x).rad2deg().abs().max() <= high


def test_a_long_clip_cannot_drown_a_short_one_nor_a_common_class_a_rare_one():
    clips = {"long": ("a", 100), "short": ("a", 1), "rare": ("b", 1)}
    tracks = [
        Track(Clip(name, label, "1"), 3, 12 * count, np.tile(WALK, (count, 1, 1)))
        for name, (label, count) in clips.items()
    ]
    weights = Examples(
        JointWindows(tracks, 16, 4), ["a", "b"], settings_of("model=skeleton")
    ).weights
    assert [weights[:100].sum(), *weights[100:]] == pytest.approx([8 / 9, 1 / 9, 1])
