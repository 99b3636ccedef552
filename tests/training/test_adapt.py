"""Adapting to a new camera: it mends a dark picture, and footage of too little changes nothing."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from viewaug.config.settings import Settings
from viewaug.config.training import OptimSettings
from viewaug.data.cache.settings import CropSettings, FrameSettings
from viewaug.data.clip import Clip
from viewaug.data.sampling import Augmentation, ClipFormat
from viewaug.data.transforms import to_video
from viewaug.methods.network.adapt import footage
from viewaug.methods.network.adapt.network import TRAINING_COVERAGE, adapt_network
from viewaug.methods.network.adapt.pseudo_labels import (
    balancing_bias,
    coverage,
    draw_weights,
    pseudo_labels,
)
from viewaug.methods.network.adapt.views import Views
from viewaug.models.split import SplitNetwork
from viewaug.video.encode import write_video

CLASSES = 8
COLOURS = torch.cartesian_prod(*[torch.tensor([60.0, 190.0])] * 3)
SETTINGS = Settings(augment=Augmentation(colour=0.1), optim=OptimSettings(lr=1e-2))
FORMAT = ClipFormat(frames=2, height=16, width=16, seconds=1)


def scenes(labels, gain=1.0, offset=0.0):
    """Windows in which the class is a patch's colour."""
    windows = 120 + 10 * torch.randn(len(labels), 4, 8, 8, 3)
    windows[:, :, 2:6, 2:6] += (COLOURS[labels] + 12 * torch.randn(len(labels), 3) - 120)[
        :, None, None, None
    ]
    return (windows * gain + torch.as_tensor(offset)).clamp(0, 255).byte()


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.proj = nn.Linear(16, CLASSES)

    def forward(self, features):
        return self.proj(features.mean((2, 3, 4)))


def fitted(norm):
    torch.manual_seed(0)
    stages = [nn.Sequential(nn.Conv3d(c, 16, 1), norm(16), nn.ReLU()) for c in (3, 16, 16)]
    network = SplitNetwork(nn.ModuleDict({"blocks": nn.Sequential(*stages, Head())}))
    optimiser = torch.optim.Adam(network.parameters(), 2e-2)
    for _ in range(150):
        labels = torch.randint(CLASSES, (32,))
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(to_video(scenes(labels)[:, :2])), labels).backward()
        optimiser.step()
    return network.eval()


@pytest.fixture(scope="module")
def network():
    return fitted(nn.BatchNorm3d)


def accuracy(network, **camera):
    torch.manual_seed(1)
    labels = torch.arange(CLASSES).repeat(30)
    logits = network(to_video(scenes(labels, **camera)[:, :2]))
    return (logits.argmax(1) == labels).float().mean()


def adapted(network, labels, trimmed=1.0, **camera):
    torch.manual_seed(2)
    network = deepcopy(network)
    given = footage.Footage(scenes(labels, **camera), len(labels), trimmed)
    return network, adapt_network(network, given, SETTINGS, steps=40)


def test_a_camera_so_dark_that_all_looks_alike_is_mended(network):
    dark = {"gain": 0.25}
    after, effect = adapted(network, torch.arange(CLASSES).repeat(12), trimmed=0, **dark)
    assert accuracy(network, **dark) < 0.4 and accuracy(after, **dark) > 0.9
    assert effect.training == 1 and not any(module.training for module in after.modules())


def test_a_network_without_batchnorm_gains_too():
    network = fitted(nn.Identity)
    tints = ({"offset": [step, -step, 0.0]} for step in range(10, 60, 2))
    tinted = next(tint for tint in tints if accuracy(network, **tint) < 0.8)
    after, _ = adapted(network, torch.arange(CLASSES).repeat(12), **tinted)
    assert accuracy(after, **tinted) > accuracy(network, **tinted) + 0.1


@pytest.mark.parametrize("shown", [[3], [1, 6]])
def test_one_or_two_activities_are_not_trained_on_and_cost_nothing(network, shown):
    after, effect = adapted(network, torch.tensor(shown).repeat(48))
    assert effect.training == 0 and effect.balancing < 0.1
    torch.testing.assert_close(after.blocks[:-1].state_dict(), network.blocks[:-1].state_dict())
    assert accuracy(after) >= accuracy(network)


@pytest.mark.parametrize(("trimmed", "kept"), [(0, (0, 0)), (1, (0.6, 1))])
def test_a_network_that_already_copes_is_changed_only_in_part(network, trimmed, kept):
    _, effect = adapted(network, torch.arange(CLASSES).repeat(6), trimmed)
    assert (effect.training, effect.balancing) == pytest.approx(kept)


def test_the_seed_fixes_the_result(network):
    first, second = (adapted(network, torch.arange(CLASSES).repeat(3))[0] for _ in range(2))
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)
    assert not torch.equal(first.blocks[1][0].weight, network.blocks[1][0].weight)


def test_views_are_mirrored_only_if_training_was():
    windows = torch.zeros(8, 4, 8, 8, 3, dtype=torch.uint8)
    windows[..., :4, :] = 255
    for flip in (0, 0.5):
        views = Views(windows, Augmentation(flip=flip), 8, torch.device("cpu"))
        indices = torch.arange(8)
        for video in (views.pair(indices)[1], views.random(indices, np.random.default_rng(0))):
            assert (video[..., -1] > video[..., 0]).any() == bool(flip)


def test_coverage_counts_only_what_two_views_agree_on():
    sure = 20 * torch.eye(CLASSES).repeat(4, 1)
    assert coverage(sure, sure) == pytest.approx(1)
    assert coverage(sure[[0, 1]], sure[[0, 1]]) == pytest.approx(1 / 7)
    one_class = sure[[0] * 8]
    assert coverage(torch.cat([one_class, sure]), torch.cat([one_class, sure.roll(1, 0)])) < 0.01


def test_neither_doubt_nor_the_mistakes_among_few_classes_pass_for_coverage():
    unsure = 0.5 * torch.eye(CLASSES)[[2] * 30]
    assert coverage(unsure, unsure) == 0
    for guesses in ([0] * 7 + [1] * 3, [0] * 6 + [1, 1, 2, 2]):
        logits = torch.eye(max(guesses) + 1)[guesses]
        assert coverage(logits, logits) < TRAINING_COVERAGE[0]


def test_balancing_undoes_a_bias_whatever_the_scale_of_the_logits():
    torch.manual_seed(0)
    labels = torch.arange(CLASSES).repeat(40)
    logits = 4 * torch.eye(CLASSES)[labels] + 0.7 * torch.randn(len(labels), CLASSES)
    logits[:, 0] += 4
    bias = balancing_bias(logits)
    right = [(scores.argmax(1) == labels).float().mean() for scores in (logits, logits + bias)]
    assert right[0] < 0.7 and right[1] > 0.95
    torch.testing.assert_close(balancing_bias(10 * logits), 10 * bias, atol=1e-3, rtol=1e-3)


def test_neighbours_correct_a_wrong_guess_and_rare_classes_are_drawn_more():
    torch.manual_seed(0)
    labels = torch.tensor([0] * 40 + [1] * 20)
    features = torch.eye(2)[labels] + 0.1 * torch.randn(60, 2)
    logits = 4 * torch.eye(2)[labels]
    logits[-1] = torch.tensor([1.5, 0])
    guessed = pseudo_labels(logits, features)
    assert torch.equal(guessed.argmax(1), labels)
    assert draw_weights(guessed)[40:].mean() > 1.3 * draw_weights(guessed)[:40].mean()


def room(seconds, busy, gain=1.0, noise=3):
    """At 4 frames a second, in flickering light. A block crosses it during the `busy` seconds."""
    rng = np.random.default_rng(0)
    walls = np.broadcast_to(np.linspace(30, 160, 64)[:, None], (48, 64, 3))
    for number in range(4 * seconds):
        frame = walls * rng.normal(1, 0.05)
        if number // 4 in busy:
            frame[16:32, 8 + 8 * (number % 4) : 16 + 8 * (number % 4)] = 250
        yield (gain * frame + rng.normal(0, noise, frame.shape)).clip(0, 255).astype(np.uint8)


def cells(frames):
    return footage.cells_of(np.stack(list(frames)))


@pytest.mark.parametrize(("gain", "noise"), [(1, 0), (1, 12), (0.06, 1)])
def test_noise_and_flicker_are_not_motion_and_a_dim_person_is(gain, noise):
    assert not footage.moves(cells(room(2, [], gain, noise)))
    assert footage.moves(cells(room(2, [1], gain, noise)))


def read(video, frames):
    return footage.read_footage(
        footage.survey([Clip(video, "", "")], frames), frames, FORMAT, seed=0
    )


def test_empty_stretches_are_skipped_and_the_search_is_bounded(tmp_path, monkeypatch):
    write_video(tmp_path / "a.mp4", room(60, range(40, 60)), 4)
    found = read(tmp_path / "a.mp4", FrameSettings())
    assert (found.windows.shape, found.examined) == ((20, 4, 16, 16, 3), 60)
    assert (found.windows.flatten(1).amax(1) > 200).all()
    monkeypatch.setattr(footage, "MOST_BYTES", 5 * found.windows[0].numel())
    found = read(tmp_path / "a.mp4", FrameSettings())
    assert len(found.windows) == 5 and 5 < found.examined < 60
    monkeypatch.setattr(footage, "MOST_EXAMINED", 6)
    assert read(tmp_path / "a.mp4", FrameSettings()).examined == 6


def test_the_detector_sees_only_windows_with_motion_and_they_are_cropped(tmp_path, monkeypatch):
    calls = []

    def detect(frame, side):
        calls.append(frame)
        return np.array([[1 / 8, 1 / 3, 5 / 8, 2 / 3, 1]] * (len(calls) > 2), np.float32).reshape(
            -1, 5
        )

    monkeypatch.setattr("viewaug.data.cache.people.load_detector", lambda *_: detect)
    write_video(tmp_path / "a.mp4", room(10, [2, 5, 6]), 4)
    whole = read(tmp_path / "a.mp4", FrameSettings()).windows
    cropped = read(tmp_path / "a.mp4", FrameSettings(crop=CropSettings("detr", rate=2))).windows
    assert (len(calls), len(whole), len(cropped)) == (6, 3, 2)  # Nobody is found in the first.
    assert (cropped > 200).float().mean() > 1.5 * (whole > 200).float().mean()


def test_a_window_keeps_its_longest_shot():
    moving, still = np.stack(list(room(4, busy=range(4)))), np.stack(list(room(4, busy=[])))
    assert footage.longest_shot(cells(moving)) == footage.longest_shot(cells(still)) == slice(0, 16)
    moving[:3], moving[14:] = moving[:3, :, ::-1], moving[14:, :, ::-1]
    assert footage.longest_shot(cells(moving)) == slice(3, 14)
