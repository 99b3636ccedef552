"""A manifest's box singles one person out, for every product and every check."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tests.people.figures import BLUE, RED, SIZE, picture, shares, shows
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.settings import CropSettings, FrameSettings
from viewaug.data.cache.sightings import PersonBoxes
from viewaug.data.cache.store import Cache
from viewaug.data.clip import BOX, Clip
from viewaug.data.footage.overlap import overlapping
from viewaug.data.protocol.stored import continued_split
from viewaug.data.readers.manifest import read_manifest
from viewaug.data.split import Split, read_split, write_split
from viewaug.data.survey.verify import BadRows
from viewaug.errors import UserError
from viewaug.methods.hf.shots import ShotFormat
from viewaug.methods.rgbd.method import require_no_boxes
from viewaug.perception.pose_tracking import cues
from viewaug.video.encode import write_raw_video

LEFT, RIGHT = (0.0, 0.1, 0.4, 1.0), (0.45, 0.1, 1.0, 1.0)


def film(path, frames):
    write_raw_video(path, frames, 10)
    return Clip(path, "", "")


@pytest.fixture
def pair(tmp_path):
    """Red and blue stand near enough to share a wide shot."""
    clip = film(tmp_path / "pair.nut", [picture((RED, 90), (BLUE, 165))] * 12)
    return replace(clip, box=LEFT), replace(clip, box=RIGHT)


def manifest(folder, *rows):
    (folder / "a.mp4").touch()
    (folder / "manifest.csv").write_text("\n".join([f"video,label,{','.join(BOX)}", *rows]))
    return read_manifest(folder)


def test_two_people_at_once_are_two_clips_and_no_repeat(tmp_path, capsys):
    clips = manifest(tmp_path, "a.mp4,sit,0,.1,.4,1", "a.mp4,wave,.45,.1,1,1", "a.mp4,eat,,,,")
    assert [clip.box for clip in clips] == [LEFT, RIGHT, None]
    assert not capsys.readouterr().err
    manifest(tmp_path, "a.mp4,sit,0,.1,.4,1", "a.mp4,wave,0,.1,.4,1")
    assert "row 3 repeats row 2" in capsys.readouterr().err


@pytest.mark.parametrize("box", ["10,20,200,300", ".5,.1,.4,1", ".1,.1,,", "a,b,c,d", "nan,0,1,1"])
def test_a_bad_box_names_its_row(tmp_path, box):
    with pytest.raises(BadRows, match=r"row 2.*shares of the frame"):
        manifest(tmp_path, f"a.mp4,sit,{box}")


@pytest.mark.parametrize("detector", [None, "auto", "detr"])
def test_each_clip_has_its_own_cached_crop(pair, blocks, tmp_path, detector):
    if detector is None:  # Nothing then finds the person within a loose box.
        pair = [replace(clip, box=shares(x)) for clip, x in zip(pair, (90, 165), strict=True)]
    product = Frames(FrameSettings(crop=detector and CropSettings(detector)))
    red, blue = (cached.read([0, 11]) for cached in Cache(tmp_path / "cache").get(product, pair))
    assert shows(red, RED).mean() > 0.2 and not shows(red, BLUE).any()
    assert shows(blue, BLUE).mean() > 0.2 and not shows(blue, RED).any()


@pytest.mark.parametrize("people", [True, False])
def test_neither_shot_of_a_video_model_shows_the_other_person(pair, blocks, people):
    for clip, own, other in zip(pair, (RED, BLUE), (BLUE, RED), strict=True):
        sightings = Cache(None).get(PersonBoxes(), [clip])[0].read() if people else None
        (take,) = ShotFormat(4, 32, 2.0).takes(clip, sightings)
        assert (take.wide is not None) == people
        for shot in filter(None, (take.close, take.wide)):
            assert shows(shot.video, own).any() and not shows(shot.video, other).any()


def test_joints_are_looked_for_on_the_walker_and_on_the_one_they_pass(tmp_path, blocks):
    frames = [picture((BLUE, 130), (RED, 20 + 4 * number)) for number in range(60)]
    clip = film(tmp_path / "passing.nut", frames)
    times = np.array([0.5, 2.5, 5.5])
    for box, lefts in [(shares(20, 256), [40, 120, 240]), (shares(130), [130] * 3)]:
        (cached,) = Cache(None).get(PersonBoxes(), [replace(clip, box=box)])
        found = [cue.box[0] for cue in cues(cached.read(), times, SIZE)]
        assert found == pytest.approx(lefts, abs=14)


def test_a_box_stands_for_someone_whom_the_detector_misses(tmp_path, blocks):
    clip = replace(film(tmp_path / "a.nut", [picture((RED, 20))] * 4), box=shares(200))
    (cached,) = Cache(None).get(PersonBoxes(), [clip])
    assert cached.read().main_person().tolist() == [[200, 40, 224, 100]]


@pytest.mark.parametrize(
    ("box", "subject", "shared"),
    [(RIGHT, "", False), (None, "bo", True), ((0.3, 0, 1, 1), "", True), (LEFT, "bo", False)],
)
def test_only_clips_of_one_person_overlap(box, subject, shared):
    trained = Clip(Path("a"), "sit", "1", "ann", 0, 5, box=LEFT)
    tested = Clip(Path("a"), "wave", "1", subject, 2, 4, box=box)
    assert bool(overlapping([tested], [trained])[0]) == shared


def test_a_run_recalls_who_trained_and_who_was_tested(tmp_path):
    boxes = np.random.default_rng(0).random((2, 4)).tolist()
    first, second = (Clip(Path("a"), "sit", "1", footage="a", box=tuple(box)) for box in boxes)
    plain = Clip(Path("b"), "sit", "1", footage="b")
    write_split(split := Split([second, plain], [], [first], []), path := tmp_path / "split.csv")
    assert read_split(path).parts == split.parts
    assert continued_split(Split([first, plain], [second], [], []), path).train == [second, plain]

    write_split(Split([replace(first, box=None)], [], [plain], []), path)  # As 0.3.0 did.
    assert continued_split(Split([first], [], [plain], []), path).train == [first]


def test_a_method_that_sees_whole_frames_refuses_a_box():
    with pytest.raises(UserError, match=r"row 7: a: .* whole frames"):
        require_no_boxes([Clip(Path("a"), "", "", origin="row 7", box=LEFT)])
