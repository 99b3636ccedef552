"""Only the motion may give a built-in clip's class away."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from viewaug.data.readers.synthetic import read_synthetic
from viewaug.errors import UserError
from viewaug.synthetic.actions import ACTIONS
from viewaug.synthetic.studio import Session, film
from viewaug.video.decode import iter_frames
from viewaug.video.depth import iter_depth

CHANCE = 1 / len(ACTIONS)
SUBJECTS = 24


@pytest.fixture(scope="module")
def takes():
    return [take for subject in range(SUBJECTS) for take in film(Session(subject, 1, 1), 32, 6, 0)]


def accuracy(takes, describe):
    """On subjects that the classifier has not seen."""
    features = [np.ravel(describe(images, depths)) for _, images, depths in takes]
    labels, folds = [take[0] for take in takes], np.arange(len(takes)) // len(ACTIONS) % 3
    forest = ExtraTreesClassifier(30, random_state=0)
    return cross_val_score(forest, features, labels, groups=folds, cv=LeaveOneGroupOut()).mean()


def person_colour(images, depths):
    return np.median(images[:, 12:18, 14:18], axis=(0, 1, 2))


def background(images, depths):
    furthest = depths.argmax(axis=0)[None, ..., None]
    return np.take_along_axis(images, furthest, axis=0)[0][:, [0, 1, 2, -3, -2, -1]]


CUES = {
    "mean colour": lambda images, depths: images.mean(axis=(0, 1, 2)),
    "clothes": person_colour,
    "background": background,
    "length": lambda images, depths: len(images),
}


@pytest.mark.parametrize("cue", CUES)
def test_no_class_is_recognisable_from(takes, cue):
    assert accuracy(takes, CUES[cue]) < CHANCE + 0.07


def test_the_same_classifier_recognises_the_motion(takes):
    assert accuracy(takes, lambda images, depths: depths.std(axis=0) > 0.1) > 0.75


def test_the_files_hold_what_was_filmed_and_are_written_once(tmp_path):
    options = {"subjects": 1, "takes": 1, "other_takes": 0, "size": 32, "fps": 6}
    clips = read_synthetic(tmp_path, **options)
    for clip, (action, images, metres) in zip(clips, film(Session(1, 1, 1), 32, 6, 0), strict=True):
        assert clip.label == action
        assert np.abs(np.stack(list(iter_frames(clip.video))) - images.astype(int)).mean() < 8
        np.testing.assert_allclose(list(iter_depth(clip.depth)), 1000 * metres, atol=0.51)
    written = clips[0].video.stat().st_mtime_ns
    assert read_synthetic(tmp_path, **options) == clips
    assert clips[0].video.stat().st_mtime_ns == written


@pytest.mark.parametrize("option", [{"subjects": 0}, {"size": 10**6}, {"fps": 1.5}])
def test_settings_out_of_range_are_refused(tmp_path, option):
    with pytest.raises(UserError, match=f"data.{next(iter(option))}"):
        read_synthetic(tmp_path, **option)
