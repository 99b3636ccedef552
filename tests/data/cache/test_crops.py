from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from tests.data import fakes
from tests.perception import tiny_models
from viewaug.cli.main import main
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.framing import Framing, decode_frame
from viewaug.data.cache.settings import CropSettings, DepthSettings, FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, Intrinsics
from viewaug.data.pipeline import ClipPipeline
from viewaug.data.sampling import ClipFormat
from viewaug.data.split import read_table
from viewaug.video.encode import write_depth_video, write_video

CROP = CropSettings("faster_rcnn")
LENS = Intrinsics(300, 310, 150, 125)
MARK = (114, 90)
"""A pixel of the figure while it stands, in the first two seconds."""


@pytest.fixture
def detections(monkeypatch):
    """The detector finds whatever is bright. The list gains an item for each call."""
    calls = []

    def detect(frame, side):
        calls.append(1)
        left, top, width, height = cv2.boundingRect((frame[..., 0] > 100).astype(np.uint8))
        box = np.divide([left, top, left + width, top + height], frame.shape[1::-1] * 2)
        return np.array([[*box, 0.9]] if width else [], np.float32).reshape(-1, 5)

    monkeypatch.setattr("viewaug.data.cache.people.load_detector", cache(lambda *_: detect))
    return calls


@pytest.fixture
def clip(tmp_path):
    """A figure stands for two seconds, walks for two, and is gone for the last."""
    frames, maps = np.zeros((50, 240, 320, 3), np.uint8), np.full((50, 240, 320), 5000, np.uint16)
    for number in range(40):
        left = 100 + 8 * max(number - 20, 0)
        frames[number, 60:160, left : left + 40] = (200, 0, 0)
        frames[number, 86:95, left + 10 : left + 19] = 255
        maps[number, 86:95, left + 10 : left + 19] = 2000
    write_video(tmp_path / "clip.mp4", frames, 10)
    write_depth_video(tmp_path / "depth.mkv", maps, 10)
    sensor = {"depth": tmp_path / "depth.mkv", "depth_registered": True}
    return Clip(tmp_path / "clip.mp4", "a", "1", intrinsics=LENS, **sensor)


def centre(mask):
    return np.argwhere(mask).mean(axis=0)[::-1]


def test_a_point_keeps_its_pixel_in_colour_depth_and_intrinsics(prepare, clip, detections):
    (cached,) = prepare(replace(clip, end=2), crop=CROP, short_side=60, depth=DepthSettings())
    assert (cached.windows(range(cached.count)) == [60, 50, 120, 120]).all()
    ray = (MARK[0] - LENS.cx) / LENS.fx, (MARK[1] - LENS.cy) / LENS.fy, 1
    pixel = (cached.intrinsics([5]) @ ray)[:2]
    assert centre(cached.read([5])[0, ..., 1] > 100) == pytest.approx(pixel, abs=0.3)
    assert centre(cached.depth([5])[0] < 3) == pytest.approx(pixel, abs=0.3)


def test_the_crop_follows_the_figure_and_survives_its_absence(prepare, clip, detections):
    (cached,) = prepare(clip, crop=CROP, short_side=60)
    frames = cached.read(range(50))
    assert (frames[:36, ..., 1] > 100).any(axis=(1, 2)).all()
    assert (frames[:40, ..., 0] > 100).mean() > 2 * 40 * 100 / (240 * 320)
    assert cached.intrinsics([39])[0, 2] < cached.intrinsics([0])[0, 2] - 20

    streamed = Framing.of(clip.video, None, None, FrameSettings(60, crop=CROP)).encoded([3, 33])
    assert np.array_equal(list(map(decode_frame, streamed)), frames[[3, 33]])


def test_a_clip_with_nobody_stays_whole_and_is_listed(clip, detections, capsys):
    pipeline = ClipPipeline(Cache(None), Frames(FrameSettings(None, crop=CROP)), ClipFormat())
    (cached,) = pipeline.scoring([replace(clip, start=4, origin="row 7")]).clips
    assert (cached.cropped, cached.size) == (False, (320, 240))
    assert (
        "Nobody was found in 1 of 1 clips, which stay uncropped:\n  row 7"
        in capsys.readouterr().err
    )


def test_boxes_are_found_again_only_for_other_weights(prepare, clip, detections, tmp_path):
    crop = CropSettings("faster_rcnn", weights=str(fakes.put(tmp_path / "weights.pth", b"one")))
    (tight,) = prepare(clip, crop=replace(crop, margin=0.1))
    looks = len(detections)  # Of ten frames, those in which something changed.
    (wide,) = prepare(clip, crop=replace(crop, margin=0.5))
    assert 0 < looks == len(detections) < 10 and tight.size < wide.size
    fakes.put(tmp_path / "weights.pth", b"two")
    prepare(clip, crop=crop)
    assert len(detections) == 2 * looks


def test_smarthome_trains_on_crops_from_a_detector(tmp_path, monkeypatch):
    fakes.smarthome(tmp_path / "data")
    monkeypatch.setattr("viewaug.perception.detectors.DETECTION_SIDE", 64)
    weights = tiny_models.detr(tmp_path / "detr")
    crop = ["crop.detector=detr", f"crop.weights={weights}", "crop.threshold=0.1"]
    main(
        [
            "train",
            "+experiment=smarthome",
            "recipe=baseline",
            *fakes.TINY,
            *crop,
            *fakes.places(tmp_path),
        ]
    )
    assert len(list((tmp_path / "cache" / "people").glob("*/*.bin"))) == 28
    assert len(read_table(tmp_path / "run" / "predictions.csv")) == 20
