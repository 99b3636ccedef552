import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip
from viewaug.methods.rgbd.depth_stream import MOST_FRAMES, DepthStream, depth_segment, person_crops
from viewaug.methods.rgbd.fourier import fourier_pyramid
from viewaug.methods.rgbd.person import segment_person
from viewaug.methods.rgbd.person_crop import crop_person
from viewaug.methods.rgbd.pose_model import PoseNetwork
from viewaug.methods.rgbd.settings import RgbdSettings
from viewaug.methods.rgbd.stages.context import StageContext
from viewaug.methods.rgbd.stages.pose import train_pose_model
from viewaug.synthetic.actions import perform
from viewaug.synthetic.camera import Camera, View
from viewaug.synthetic.kinematics import Build
from viewaug.synthetic.render import Renderer, render_body
from viewaug.synthetic.scene import Scene
from viewaug.synthetic.sensor import degrade
from viewaug.video.depth import iter_depth
from viewaug.video.encode import write_video

WAVE = perform("wave", Build(), 12, 6, np.random.default_rng(0)).joints


def camera(view=(0, 10), distance=3.2, aside=0.0):
    return Camera.orbiting(np.array([aside, 0.9, 0]), View(*view), distance, 128, 50)


def alone(camera):
    return np.stack([render_body(pose, camera) for pose in WAVE])


@pytest.fixture(scope="module")
def stream():
    torch.manual_seed(0)
    return DepthStream(PoseNetwork("small", 5).eval(), {})


def test_the_pyramid_holds_each_segments_lowest_frequencies():
    series = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)
    segments = [part for count in (1, 2, 4) for part in np.split(series, count)]
    expected = [np.abs(np.fft.fft(part, axis=0, norm="forward")[:4]) for part in segments]
    np.testing.assert_allclose(fourier_pyramid(series), np.ravel(expected), rtol=2e-3)


@given(st.integers(1, 20), st.integers(2, 4))
def test_the_pyramid_takes_any_length_and_ignores_the_frame_rate(frames, repeats):
    series = np.random.default_rng(frames).random((frames, 2), np.float32)
    slow, fast = fourier_pyramid(series), fourier_pyramid(series.repeat(repeats, axis=0))
    assert np.isfinite(slow).all()
    np.testing.assert_allclose(slow, fast, atol=1e-5)


@pytest.mark.parametrize("view", [(0, 10), (70, 15), (20, 50)])
def test_the_person_is_cut_from_a_noisy_furnished_room(view):
    rng = np.random.default_rng(1)
    _, metres = Renderer(Scene.random(rng, Build()), camera(view)).render(WAVE)
    found = segment_person(np.stack([1000 * degrade(depth, rng) for depth in metres])) > 0
    truth = alone(camera(view)) > 0
    assert (found & truth).sum() / (found | truth).sum() > 0.7


def test_a_crop_does_not_depend_on_place_distance_or_units():
    def crop(camera, units=1, frame=0):
        return crop_person(units * alone(camera)[frame], camera.K[0, 0], 24)

    moved = np.abs(crop(camera()) - crop(camera(distance=4.2, aside=0.3), units=1000)).mean()
    assert moved < 0.6 * np.abs(crop(camera()) - crop(camera(), frame=6)).mean()


def test_empty_frames_are_passed_over(stream):
    frames = alone(camera())
    with_gaps = np.insert(frames, [0, 5], 0, axis=0)
    np.testing.assert_array_equal(stream.describe_frames(with_gaps), stream.describe_frames(frames))
    assert stream.describe_frames(frames).any()
    assert not stream.describe_frames(0 * frames).any()


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 40, 40), (2, 3, 200), (5, 40, 40)])
@pytest.mark.parametrize("spread", [0, 60_000])
def test_walls_noise_and_tiny_clips_give_finite_features(stream, shape, spread):
    frames = 1000 + spread * np.random.default_rng(0).random(shape, np.float32)
    features = stream.describe_frames(frames)
    assert features.shape == (stream.width,)
    assert np.isfinite(features).all()


def test_a_long_clip_is_thinned():
    frame = alone(camera())[0, ::4, ::4]
    assert MOST_FRAMES / 2 <= len(person_crops([frame] * 3000, 8)) <= MOST_FRAMES


def test_a_segment_reads_the_same_stretch_of_depth_that_states_no_rate(tmp_path):
    video, depth = tmp_path / "colour.mp4", tmp_path / "depth.npy"
    write_video(video, np.zeros((60, 16, 16, 3), np.uint8), fps=15)
    np.save(depth, np.arange(60, dtype=np.uint16)[:, None, None] * np.ones((16, 16), np.uint16))
    frames = iter_depth(*depth_segment(Clip(video, "", "", start=2.0, end=3.0, depth=depth)))
    assert [frame[0, 0] for frame in frames] == list(range(30, 45))


def test_cached_features_belong_to_the_weights_that_made_them(stream, tmp_path):
    np.save(depth := tmp_path / "depth.npy", alone(camera()))
    clips, cache = [Clip(depth, "", "", depth=depth)], Cache(tmp_path / "cache")
    same = DepthStream.from_state(stream.state())
    other = DepthStream(PoseNetwork("small", 5).eval(), {})
    first, again, different = (cache.get(each, clips)[0] for each in (stream, same, other))
    assert first == again != different


def test_the_pose_model_learns_poses_of_held_out_motions(tmp_path):
    def accuracy(steps):
        pose = {"poses": 6, "motions": 200, "steps": steps, "batch_size": 32}
        settings = RgbdSettings(pose_model=pose, trainer={"accelerator": "cpu"})
        return train_pose_model(StageContext(settings, Cache(tmp_path)))["report"]["top_1"]

    assert accuracy(steps=120) > accuracy(steps=0) + 0.25


def test_alexnets_normalisation_is_pytorchs():
    x, norm = 300 * torch.randn(2, 9, 3, 4), PoseNetwork("alexnet", 2).trunk[3]
    torch.testing.assert_close(norm(x), torch.nn.LocalResponseNorm(5)(x))


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
def test_a_stage_follows_the_trainers_numerics(precision, tmp_path, monkeypatch):
    seen, forward = set(), PoseNetwork.forward

    def spy(network, crops):
        if network.training:
            seen.add((torch.is_autocast_enabled("cpu"), torch.get_deterministic_debug_mode()))
        return forward(network, crops)

    monkeypatch.setattr(PoseNetwork, "forward", spy)
    trainer = {"accelerator": "cpu", "precision": precision, "deterministic": True}
    pose = {"poses": 2, "motions": 3, "steps": 1, "batch_size": 2}
    try:
        train_pose_model(
            StageContext(RgbdSettings(pose_model=pose, trainer=trainer), Cache(tmp_path))
        )
    finally:
        torch.use_deterministic_algorithms(False)
    assert seen == {(precision == "bf16-mixed", 2)}
