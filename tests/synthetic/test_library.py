import numpy as np
import pytest
from scipy.spatial.distance import pdist

from viewaug.errors import UserError
from viewaug.synthetic.body import limb_axes, limb_radii, surface_points
from viewaug.synthetic.kinematics import FOOT_RADIUS, Build, animate
from viewaug.synthetic.library import FPS, LONGEST, fingerprint, load_motions
from viewaug.synthetic.motion import FEET, Joint, Motion, X, Y, canonical, heading, rotation

HEADLESS = """HIERARCHY ROOT Hips { OFFSET 0 0 0 CHANNELS 1 Xposition }
MOTION Frames: 1 Frame Time: 0.04
0"""
KINECT = [0, 1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12, 13, 14, 15, 16, 17]


@pytest.fixture(scope="module")
def generated():
    return load_motions(None, 150, seed=0)


def bone(joints, start, end):
    return joints[:, end] - joints[:, start]


def test_generated_motions_follow_the_seed_and_all_differ(generated):
    np.testing.assert_array_equal(load_motions(None, 1, seed=0)[0].joints, generated[0].joints)
    poses = [
        canonical(m.joints)[np.linspace(0, len(m.joints) - 1, 8).astype(int)] for m in generated
    ]
    apart = pdist(np.reshape(poses, (len(poses), -1)), "chebyshev")
    assert apart.min() > 0.05
    assert np.median(apart) > 0.5


def test_generated_bodies_are_rigid_grounded_and_within_their_limits(generated):
    for joints in (motion.joints for motion in generated):
        assert abs(heading(joints[0])) < 1e-3
        assert joints[:, FEET, Y].min() > FOOT_RADIUS - 1e-4
        for top in (Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER, Joint.LEFT_HIP, Joint.RIGHT_HIP):
            upper, lower = bone(joints, top, top + 1), bone(joints, top + 1, top + 2)
            lengths = np.linalg.norm([upper, lower], axis=-1)
            assert np.ptp(lengths, axis=1).max() < 1e-4
            assert ((upper * lower).sum(-1) / lengths.prod(0)).min() > np.cos(np.radians(146))


def test_surface_points_stay_on_the_body(generated):
    surface = surface_points(generated[0], 50, np.random.default_rng(0))
    np.testing.assert_allclose(np.linalg.norm(surface.normals, axis=-1), 1, atol=1e-4)
    start, end = np.moveaxis(limb_axes(generated[0].joints)[:, None], -2, 0)
    offsets, spans = surface.points[:, :, None] - start, end - start
    off_axis = np.linalg.norm(np.cross(offsets, spans), axis=-1) / np.linalg.norm(spans, axis=-1)
    assert np.abs(off_axis - limb_radii()).max(axis=0).min(axis=-1).max() < 1e-3


def test_resampling_keeps_the_seconds():
    motion = Motion(np.arange(121, dtype=np.float32).reshape(-1, 1, 1), 120).resampled(25)
    np.testing.assert_allclose(motion.joints.ravel(), np.linspace(0, 120, 26), atol=1e-4)


def test_skeletons_from_a_tilted_camera_in_other_units_give_the_same_motion(tmp_path):
    raised = {"left_arm_raise": np.linspace(0, 150, 40), "left_elbow": 40}
    joints = animate(raised, 40, FPS, Build()).joints
    np.save(tmp_path / "take.npy", 1000 * (joints[:, KINECT] @ rotation(X, 25) + [1, 0, 3]))
    (motion,) = load_motions(tmp_path, 5, seed=0)
    np.testing.assert_allclose(canonical(motion.joints), canonical(joints), atol=0.04)


@pytest.mark.parametrize(("name", "start"), [("a01_s01_e00_v01", 0), ("take", 30)])
def test_only_northwestern_uclas_takes_are_put_back_in_order(tmp_path, name, start):
    joints = animate({"left_arm_raise": np.linspace(0, 150, 40)}, 40, FPS, Build()).joints
    np.savez(tmp_path / "all.npz", **{name: np.roll(joints[:, KINECT], 10, axis=0)})
    (motion,) = load_motions(tmp_path, 1, seed=0)
    expected = np.roll(joints, -start, axis=0)
    np.testing.assert_allclose(canonical(motion.joints), canonical(expected), atol=0.04)


def test_every_bad_file_is_named_at_once(tmp_path):
    (tmp_path / "cut.bvh").write_text(HEADLESS[:30])
    (tmp_path / "headless.bvh").write_text(HEADLESS)
    (tmp_path / "junk.npz").write_bytes(b"junk")
    np.save(tmp_path / "flat.npy", np.ones((9, 20, 2)))
    np.save(tmp_path / "holes.npy", np.full((9, 20, 3), np.nan))
    np.save(tmp_path / "zeros.npy", np.zeros((9, 25, 3)))
    with pytest.raises(UserError) as refusal:
        load_motions(tmp_path, 5, seed=0)
    for path in tmp_path.iterdir():
        assert str(path) in str(refusal.value)


def test_a_folder_without_motion_is_refused(tmp_path):
    with pytest.raises(UserError, match="no motion capture"):
        load_motions(tmp_path, 5, seed=0)


def test_the_fingerprint_follows_the_files(tmp_path):
    (tmp_path / "a.bvh").write_text(HEADLESS)
    before = fingerprint(tmp_path)
    assert before == fingerprint(tmp_path) != fingerprint(None)
    (tmp_path / "b.bvh").write_text(HEADLESS)
    assert fingerprint(tmp_path) != before


@pytest.mark.parametrize(("source", "least"), [("bvh", 6), ("nucla_skeletons.npz", 1484)])
def test_recorded_people_come_out_upright_and_life_sized(real_data, source, least):
    motions = load_motions(real_data / source, 10_000, seed=0)
    assert len(motions) >= least
    assert all(motion.fps == FPS and len(motion.joints) <= LONGEST * FPS for motion in motions)
    heights = [m.joints[:, Joint.HEAD, Y] - m.joints[:, FEET, Y].min(axis=1) for m in motions]
    assert 1.45 < np.median([height.max() for height in heights]) < 1.75
