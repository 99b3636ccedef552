"""The detector here is a stand-in that is told where the people are, and notes its looks."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from viewaug.perception.batching import Batched
from viewaug.perception.video_detector import LOOSE, VideoDetector

WIDTH, HEIGHT = 320, 200
ROOM = cv2.resize(np.random.default_rng(0).uniform(90, 220, (10, 16, 3)), (WIDTH, HEIGHT))
SITTER, FAR = (40, 60, 100, 180), (250, 40, 256, 56)


class Camera:
    def __init__(self, noise=0.0, **options):
        self.noise, self.random, self.looks = noise, np.random.default_rng(0), []
        self.find = VideoDetector(self.detect, **options)

    def detect(self, frame, side):
        self.looks.append((self.time, side))
        people = np.array([(*box, 1) for box in self.people], np.float32).reshape(-1, 5)
        return people / np.float32([WIDTH, HEIGHT, WIDTH, HEIGHT, 1])

    def __call__(self, time, *people, light=1.0, hand=None):
        """The boxes that are reported, in pixels."""
        self.time, self.people, picture = time, people, ROOM.copy()
        for (left, top, right, bottom), shade in [*((box, 40) for box in people), *(hand or ())]:
            picture[top:bottom, left:right] = shade
        picture = light * picture + self.noise * self.random.standard_normal(picture.shape)
        found = self.find(picture.clip(0, 255).astype(np.uint8), time)
        return [tuple(box) for box in (found[:, :4] * ([WIDTH, HEIGHT] * 2)).round()]


@pytest.mark.parametrize("noise", [0, 12])
def test_someone_who_sits_still_in_fading_light_is_kept_and_seldom_looked_at(noise):
    camera = Camera(noise)
    assert all(camera(t, SITTER, light=1 - t / 60) == [SITTER] for t in range(30))
    assert [time for time, _ in camera.looks] == [0, 10, 20]


@pytest.mark.parametrize(("noise", "light"), [(0, 1), (12, 1), (2, 0.15)])
def test_someone_far_away_is_seen_as_they_come_and_as_they_go(noise, light):
    camera, scenes = Camera(noise), [[], [], [FAR], [FAR], []]
    assert [camera(t, *people, light=light) for t, people in enumerate(scenes)] == scenes
    assert camera.looks == [(0, 480), (2, 480), (4, 480)]


def test_an_empty_scene_is_looked_at_ever_more_seldom_until_somebody_comes():
    camera = Camera()
    for second in range(0, 1000, 10):
        camera(second)
    assert [time for time, _ in camera.looks] == [0, 10, 20, 40, 80, 160, 320, 620, 920]
    assert camera(1000, FAR) == [FAR]


def test_changes_too_slow_to_show_between_two_frames_add_up():
    camera = Camera()
    for step in range(25):
        camera(step / 25, hand=[(SITTER, 150 - step)])
    assert len(camera.looks) == 2


def test_fidgeting_keeps_a_box_and_reaching_out_does_not():
    camera = Camera()
    camera(0, SITTER)
    camera(1, SITTER, hand=[((60, 100, 72, 112), 200)])
    camera(2, SITTER, hand=[((100, 100, 112, 112), 0)])
    camera(3, SITTER, hand=[((100, 100, 112, 112), 0), ((60, 100, 72, 112), 200)])
    assert camera.looks == [(0, 480), (2, 320), (3, 480)]


def test_a_loose_box_outlasts_gestures_and_not_the_person():
    camera = Camera(stirring=LOOSE)
    camera(0, SITTER)
    for t in range(1, 5):
        assert camera(t, SITTER, hand=[((50, 70 + 5 * t, 95, 110 + 5 * t), 200)])
    assert camera(5) == [] and [time for time, _ in camera.looks] == [0, 5]


def test_a_loose_box_goes_soon_after_somebody_who_was_mostly_hidden():
    camera, screen = Camera(stirring=LOOSE), [((40, 90, 100, 180), 200)]
    found = [camera(t, *[SITTER][: t < 1], hand=screen) for t in range(4)]
    assert found[0] == [SITTER] and found[2:] == [[], []]


def test_the_light_switch_another_size_and_a_step_back_in_time_are_looked_at():
    camera = Camera()
    camera(5), camera(6, light=0.5), camera(2, light=0.5)
    camera.find(np.zeros((3, 5, 3), np.uint8), 3)
    assert len(camera.looks) == 4


def test_waiting_pictures_of_one_shape_share_a_batch_and_get_their_own_results():
    batches, first = [], threading.Event()

    def run(pictures):
        while not first.is_set() and len(batched._waiting) + len(pictures) < 7:
            time.sleep(0.001)
        first.set()
        batches.append(len(pictures))
        if pictures.shape[1] == 3:
            raise MemoryError
        return pictures + 1

    batched = Batched(run, 3)
    with ThreadPoolExecutor(7) as pool:
        jobs = [pool.submit(batched, np.full(2 + (n > 4), n)) for n in range(7)]
    assert [job.result()[0] for job in jobs[:5]] == [1, 2, 3, 4, 5]
    assert all(isinstance(job.exception(), MemoryError) for job in jobs[5:])
    assert (sum(batches), max(batches)) == (7, 3)
