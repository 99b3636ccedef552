"""Adapting to a new camera: it mends a dark picture, and footage of too little changes nothing."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from viewaug.config.training import OptimSettings
from viewaug.data.sampling import Augmentation
from viewaug.data.transforms import to_video
from viewaug.errors import UserError
from viewaug.events.background import BACKGROUND
from viewaug.methods.fusion.weights import fuse
from viewaug.methods.network.student import KEPT, NetworkStudent
from viewaug.methods.network.views import Views
from viewaug.methods.teaching.lesson import teach
from viewaug.methods.teaching.pseudo_labels import (
    among_neighbours,
    balancing_bias,
    coverage,
    draw_weights,
    trust_in,
)
from viewaug.methods.teaching.student import LinearStudent, Student
from viewaug.models.split import SplitNetwork

CLASSES = 8
COLOURS = torch.cartesian_prod(*[torch.tensor([60.0, 190.0])] * 3)
NAMES = list("abcdefgh")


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


def taught(*students, classes=NAMES):
    named = {str(number): student for number, student in enumerate(students)}
    return teach(named, lambda scores: fuse(scores, dict.fromkeys(scores, 1)), classes, steps=40)


def student_of(network, windows):
    views = Views(windows, Augmentation(colour=0.1), 16, torch.device("cpu"))
    return NetworkStudent(network, views, OptimSettings(lr=1e-2))


def adapted(network, labels, **camera):
    torch.manual_seed(2)
    network = deepcopy(network)
    return network, taught(student_of(network, scenes(labels, **camera)))


def test_a_camera_so_dark_that_all_looks_alike_is_mended(network):
    dark = {"gain": 0.25}
    after, lesson = adapted(network, torch.arange(CLASSES).repeat(12), **dark)
    assert accuracy(network, **dark) < 0.4 and accuracy(after, **dark) > 0.9
    assert lesson.new_light and lesson.trust == 1 and not lesson.warning
    assert not any(module.training for module in after.modules())


def test_a_network_without_batchnorm_gains_too():
    network = fitted(nn.Identity)
    tints = ({"offset": [step, -step, 0.0]} for step in range(10, 60, 2))
    tinted = next(tint for tint in tints if accuracy(network, **tint) < 0.8)
    after, _ = adapted(network, torch.arange(CLASSES).repeat(12), **tinted)
    assert accuracy(after, **tinted) > accuracy(network, **tinted) + 0.1


@pytest.mark.parametrize("shown", [[3], [1, 6]])
def test_one_or_two_activities_change_nothing_and_the_others_are_asked_for(network, shown):
    after, lesson = adapted(network, torch.tensor(shown).repeat(48))
    torch.testing.assert_close(after.state_dict(), network.state_dict(), atol=0, rtol=0)
    assert "old one's weights" in lesson.warning and "Add footage of: a, " in lesson.warning


def test_a_network_that_already_copes_is_changed_only_in_part(network, monkeypatch):
    def change():
        after, lesson = adapted(network, torch.arange(CLASSES).repeat(3))
        assert lesson.trust == 1 and not lesson.new_light
        return after.blocks[1][0].weight - network.blocks[1][0].weight

    part = change()
    monkeypatch.setattr("viewaug.methods.network.student.KEPT", 1)
    assert part.any() and KEPT < 1
    torch.testing.assert_close(part, KEPT * change())


def linear_stream(labels, muddle, gain=1.0):
    """A student on the first half of the clips, and its accuracy on the others.

    The new camera turns each class's features toward those of the next, by `muddle`.
    """
    weight, bias = 5 * torch.eye(24, CLASSES) / gain, torch.zeros(CLASSES)
    centres = torch.eye(CLASSES, 24).lerp(torch.eye(CLASSES, 24).roll(1, 0), muddle)
    features = (centres + torch.eye(CLASSES, 24).roll(8, 1))[labels]
    given, others = (features + 0.15 * torch.randn_like(features)).chunk(2)

    def logits(rows):
        return gain * (rows @ weight + bias)

    def right():
        torch.testing.assert_close(student.logits, logits(given), atol=1e-4, rtol=0)
        return (logits(others).argmax(1) == labels.chunk(2)[1]).float().mean()

    student = LinearStudent(logits(given), given, weight, bias, gain)
    return student, right


def test_a_stream_that_copes_teaches_one_that_cannot_teach_itself():
    labels, scores = torch.arange(CLASSES).repeat(20), []
    for teachers in ([], [Student(5 * torch.eye(CLASSES)[labels[:80]], torch.zeros(80, 1))]):
        torch.manual_seed(0)
        student, right = linear_stream(labels, muddle=0.6, gain=3)
        taught(student, *teachers)
        scores.append(right())
    assert scores[0] < 0.4 and scores[1] > 0.9


def test_a_common_background_is_neither_uneven_footage_nor_balanced_away():
    torch.manual_seed(0)
    labels = torch.cat([torch.arange(CLASSES), torch.zeros(12, dtype=torch.long)]).repeat(10)
    student, right = linear_stream(labels, muddle=0)
    lesson = taught(student, classes=[BACKGROUND, *NAMES[1:]])
    assert lesson.trust == 1 and list(lesson.shares) == NAMES[1:] and right() > 0.99


def test_footage_of_the_background_alone_changes_nothing():
    student, _ = linear_stream(torch.zeros(40, dtype=torch.long), muddle=0)
    before = student.logits
    assert not taught(student, classes=[BACKGROUND, *NAMES[1:]]).trust
    assert torch.equal(student.logits, before)


def test_a_diverged_model_is_refused():
    with pytest.raises(UserError, match="not finite"):
        taught(Student(torch.full((20, CLASSES), torch.nan), torch.zeros(20, 1)))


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


def test_coverage_counts_the_classes_of_which_the_model_is_sure():
    sure = 20 * torch.eye(CLASSES).repeat(4, 1)
    assert coverage(sure) == pytest.approx(1) and trust_in(sure) == 1
    assert coverage(sure[[0, 1]]) == pytest.approx(1 / 7)
    assert coverage(torch.cat([sure[[0] * 8], 0.01 * sure])) < 0.1


def test_neither_doubt_nor_the_mistakes_among_few_classes_pass_for_coverage():
    assert coverage(0.5 * torch.eye(CLASSES)[[2] * 30]) == 0
    for guesses in ([0] * 7 + [1] * 3, [0] * 6 + [1, 1, 2, 2]):
        assert trust_in(torch.eye(max(guesses) + 1)[guesses]) == 0


def test_balancing_undoes_a_bias_whatever_the_scale_of_the_logits():
    torch.manual_seed(0)
    labels = torch.arange(CLASSES).repeat(40)
    logits = 4 * torch.eye(CLASSES)[labels] + 0.7 * torch.randn(len(labels), CLASSES)
    logits[:, 0] += 4
    bias = balancing_bias(logits, 0.2)
    right = [(scores.argmax(1) == labels).float().mean() for scores in (logits, logits + bias)]
    assert right[0] < 0.7 and right[1] > 0.95
    torch.testing.assert_close(balancing_bias(10 * logits, 0.2), 10 * bias, atol=1e-3, rtol=1e-3)


def test_neighbours_correct_a_wrong_guess_and_rare_classes_are_drawn_more():
    torch.manual_seed(0)
    labels = torch.tensor([0] * 40 + [1] * 20)
    features = torch.eye(2)[labels] + 0.1 * torch.randn(60, 2)
    logits = 4 * torch.eye(2)[labels]
    logits[-1] = torch.tensor([1.5, 0])
    guessed = among_neighbours(logits, [features]).softmax(1)
    assert torch.equal(guessed.argmax(1), labels)
    assert draw_weights(guessed)[40:].mean() > 1.3 * draw_weights(guessed)[:40].mean()
