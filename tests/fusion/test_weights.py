"""Weights from held-out scores, folds, and the common timeline."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from viewaug.data.clip import Clip
from viewaug.data.split import Split
from viewaug.events.prediction import Window
from viewaug.methods.fusion.timeline import aligned
from viewaug.methods.fusion.weights import fit_weights, fuse
from viewaug.methods.held_out import ENOUGH, held_out_folds

CLASSES = 5


def streams(clips, seed=0, **kinds):
    """Each kind is a signal and an exaggeration. Without the latter, a stream is calibrated."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(CLASSES, size=clips)
    scores = {}
    for name, (signal, exaggeration) in kinds.items():
        seen = signal * np.eye(CLASSES)[labels] + rng.normal(size=(clips, CLASSES))
        scores[name] = softmax(exaggeration * max(signal, 0.5) * seen, axis=1)
    return scores, labels


def weights_of(scores, labels, least_share):
    return fit_weights(scores, labels, np.full(CLASSES, 20), least_share).weights


def test_streams_that_favour_common_classes_do_not_drown_a_rare_one():
    """Two networks have learnt how common each class is, and their product says so twice."""
    counts = np.array([8, 100, 100, 100, 100])

    def biased(clips, seed):
        scores, labels = streams(clips, seed, a=(1.5, 1), b=(1.5, 1))
        return {n: own * counts / (own @ counts)[:, None] for n, own in scores.items()}, labels

    scores, labels = biased(500, seed=0)
    held = np.concatenate([np.flatnonzero(labels == k)[:n] for k, n in enumerate(counts)])
    weighing = fit_weights({n: own[held] for n, own in scores.items()}, labels[held], counts, 0.1)
    scores, labels = biased(2000, seed=1)
    named = [fuse(scores, *given).argmax(1) for given in (weighing, weighing[:1])]
    lifted, plain = ((each[labels == 0] == 0).mean() for each in named)
    assert lifted > 0.6 and plain < 0.35
    assert fit_weights(scores, labels, np.full(CLASSES, 9), 0.1).offsets == pytest.approx([0] * 5)


def test_the_fusion_beats_its_best_stream_and_is_calibrated():
    kinds = {"loud": (1, 2), "shy": (1.5, 0.4), "plain": (1.2, 1)}
    weights = weights_of(*streams(600, **kinds), least_share=0.1)
    assert weights == pytest.approx({"loud": 0.5, "shy": 2.5, "plain": 1}, rel=0.3)
    scores, labels = streams(5000, seed=1, **kinds)
    fused = fuse(scores, weights)
    accuracy = (fused.argmax(1) == labels).mean()
    assert accuracy > max((own.argmax(1) == labels).mean() for own in scores.values()) + 0.1
    assert fused.max(1).mean() == pytest.approx(accuracy, abs=0.03)


def test_streams_that_guess_or_say_nothing_are_dropped():
    scores, labels = streams(200, good=(2, 1), guessing=(0, 4))
    scores["silent"] = np.full((200, CLASSES), 1 / CLASSES)
    assert list(weights_of(scores, labels, least_share=0.1)) == ["good"]
    assert list(weights_of(scores, labels, least_share=0)) == list(scores)
    assert len(weights_of({"a": scores["silent"], "b": scores["silent"]}, labels, 0.1)) == 1


def test_streams_that_are_all_right_are_all_kept():
    """The training cameras cannot tell which of them will hold up on another."""
    weights = weights_of(*streams(100, a=(8, 1), b=(8, 0.05), c=(6, 0.1)), least_share=0.1)
    assert list(weights) == ["a", "b", "c"]


@pytest.mark.parametrize("clips", [0, 1, 10])
def test_few_clips_give_tame_weights(clips):
    for seed in range(10):
        weights = weights_of(*streams(clips, seed, a=(1.5, 1), b=(1.5, 1), c=(1.5, 1)), 0)
        assert 0.05 < min(weights.values()) <= max(weights.values()) < 3


def split_of(rows):
    clips = [Clip(Path(f"{n}.mp4"), label, "1", subject) for n, (subject, label) in enumerate(rows)]
    return Split(clips, [], [Clip(Path("test.mp4"), "a", "2")], [])


def test_a_fold_holds_out_new_people_of_classes_that_it_knows():
    split = split_of([("ann", "a"), ("ann", "b"), ("ann", "rare"), ("bo", "a"), ("bo", "b")])
    folds = held_out_folds(split, 2)
    assert sorted(clip.label for fold in folds for clip in fold.held) == ["a", "a", "b", "b"]
    for fold in folds:
        assert not {clip.subject for clip in fold.held} & {c.subject for c in fold.split.train}
        assert not fold.split.test
    assert held_out_folds(split_of([("ann", "a"), ("bo", "b")]), 2) == []


def test_a_large_dataset_needs_one_fold():
    split = split_of((f"person {n % 4}", "ab"[n // 4 % 2]) for n in range(2 * ENOUGH))
    assert [len(fold.held) for fold in held_out_folds(split, 2)] == [ENOUGH]


def test_windows_that_drift_apart_stay_matched():
    def windows(length, total=4000):
        return [Window(start, start + length, None) for start in np.arange(0, total, length)]

    matched = list(aligned([windows(4), windows(4.1), windows(3.9, total=3990)]))
    assert [first for first, *_ in matched] == windows(4)
    for first, *others in matched[:-2]:
        assert all(other.start <= first.start + 2 < other.end + 1e-9 for other in others)
