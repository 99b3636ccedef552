import numpy as np
import pytest
import torch

from viewaug.data.cache.store import Cache
from viewaug.methods.hf.fit import MIXES
from viewaug.methods.hf.names import name_embeddings, words_of
from viewaug.methods.linear import ridge
from viewaug.methods.linear.ridge import fit_head

CLASSES, WIDTH = 5, 48
GROUPS = ("look", "course", "place")
MEANS = np.random.default_rng(0).normal(size=(CLASSES, WIDTH))
NAMES = MEANS / np.linalg.norm(MEANS, axis=1, keepdims=True)


def windows(counts, telling="look", noise=3.0, seed=1):
    """The embedding and one group tell the class, through noise."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(CLASSES), counts)
    blocks = {
        name: MEANS[labels] * (name in ("embedding", f"{telling}.x"))
        + random.normal(0, noise, (len(labels), WIDTH))
        for name in ("embedding", *(f"{group}.x" for group in GROUPS))
    }
    return {name: torch.tensor(block).float() for name, block in blocks.items()}, labels


def fitted(counts, names=None, folds=5, **options):
    descriptor, labels = windows(counts, **options)
    return fit_head(descriptor, labels, np.arange(len(labels)) % folds, MIXES, names)


def outcome(head, **options):
    """Each class's recall on new windows, and the mean confidence."""
    descriptor, labels = windows(200, seed=2, **options)
    confidence, named = head(descriptor).detach().softmax(1).max(1)
    return (named.numpy() == labels).reshape(CLASSES, -1).mean(axis=1), confidence.mean().item()


def test_true_names_help_and_false_ones_are_ignored():
    (true, trusted), (_, doubted) = fitted(6, NAMES), fitted(6, np.roll(NAMES, 1, axis=0))
    assert trusted.trust > 0.08 and doubted.trust < 0.03
    assert outcome(true)[0].mean() > outcome(fitted(6)[0])[0].mean() + 0.15


def test_the_group_that_tells_the_classes_gets_the_weight():
    for group in ("look", "course"):
        assert fitted(20, telling=group)[1].mix[group] > 0.5


def test_a_rare_class_is_not_drowned():
    assert outcome(fitted([5, 60, 60, 60, 60], noise=1.5)[0], noise=1.5)[0].min() > 0.6


def test_a_rare_class_is_named_more_often_than_its_weight_alone_achieves(monkeypatch):
    def recalls():
        return outcome(fitted([4, 40, 40, 40, 40], noise=2)[0], noise=2)[0]

    boosted = recalls()
    monkeypatch.setattr(ridge, "FEWS", (0.0,))
    plain = recalls()
    assert boosted[0] > plain[0] + 0.1 and boosted.mean() > plain.mean()


def test_confidence_matches_accuracy():
    recalls, confidence = outcome(fitted(40)[0])
    assert 0.5 < recalls.mean() < 0.9 and confidence == pytest.approx(recalls.mean(), abs=0.06)


def test_more_windows_than_the_choice_takes_or_than_features(monkeypatch):
    monkeypatch.setattr(ridge, "MOST_HELD_OUT", 50)
    assert outcome(fitted([200, 200, 200, 200, 20], noise=1.5)[0], noise=1.5)[0].min() > 0.9


@pytest.mark.parametrize("folds", [1, 5])
def test_one_clip_a_class_is_learnt(folds):
    head, _ = fitted(1, folds=folds)
    descriptor, labels = windows(1)
    assert head(descriptor).argmax(1).tolist() == labels.tolist()


@pytest.mark.parametrize(
    ("label", "words"),
    [
        ("A017", ""),
        ("7", ""),
        ("03_sitDown", "sit down"),
        ("Drink.Fromcup", "drink fromcup"),
        ("check-watch2", "check watch"),
        ("trinken_übel", "trinken übel"),
    ],
)
def test_the_words_of_a_name(label, words):
    assert words_of(label) == words


def test_only_names_with_words_have_embeddings(models):
    def embed(model, *classes):
        return name_embeddings(models[model], classes, Cache(None))

    assert embed("xclip", "A017", "A018") is None and embed("xclip", "class 1", "class 2") is None
    assert embed("videomae", "walk", "run") is None
    lengths = np.linalg.norm(embed("xclip", "walk", "A017", "run " * 100), axis=1)
    np.testing.assert_allclose(lengths, [1, 0, 1], atol=1e-6)
