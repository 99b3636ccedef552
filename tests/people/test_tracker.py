from collections import defaultdict

import numpy as np
import pytest

from tests.people.figures import BLUE, GREEN, RED, SIZE, detect, picture, shares
from viewaug.perception.boxes import room_around
from viewaug.perception.crowd import RATE, PeopleTracker
from viewaug.perception.route import Step, box_between


def lefts(looks, find=detect):
    """Each person's left edge, by the number of the look."""
    track, found = PeopleTracker(find), defaultdict(dict)
    for look, people in enumerate(looks):
        for number, step in track(picture(*people), look / RATE):
            found[number][round(step.time * RATE)] = round(step.box[0] * SIZE[0])
    return found


def test_people_are_numbered_from_their_first_sighting_and_a_glimpse_is_nobody():
    both = [(BLUE, 200), (RED, 20)]
    found = lefts([both, [*both, (GREEN, 110)], both])
    assert found == {1: {0: 20, 1: 20, 2: 20}, 2: {0: 200, 1: 200, 2: 200}}


def test_two_who_meet_and_turn_back_keep_their_numbers():
    gaps = [90, 65, 40, 14, 40, 65]
    found = lefts([[(RED, 150 - gap), (BLUE, 150 + gap)] for gap in gaps])
    assert list(found[1].values()) == [150 - gap for gap in gaps] and len(found) == 2


@pytest.mark.parametrize(
    ("hidden", "colour", "people"), [(12, RED, 1), (12, BLUE, 2), (24, RED, 2)]
)
def test_someone_who_was_hidden_is_known_again_by_their_colours(hidden, colour, people):
    assert len(lefts([[(RED, 100)]] * 3 + [[]] * hidden + [[(colour, 140)]] * 3)) == people


def test_whoever_follows_someone_out_of_the_picture_is_new_though_dressed_alike():
    assert len(lefts([[(RED, 260)], [(RED, 300)]] + [[]] * 8 + [[(RED, 290)]] * 3)) == 2


def test_a_second_box_on_half_of_someone_is_nobody():
    def find(frame, time):
        (whole,) = detect(frame)
        return np.array([whole, [*whole[:3], (whole[1] + whole[3]) / 2, 0.8]])

    assert len(lefts([[(RED, 100)]] * 3, find)) == 1


def test_a_doubtful_detection_continues_a_track_but_starts_none():
    def find(frame, time):
        return detect(frame) * [1, 1, 1, 1, 0.5 if time >= 1 else 1]

    found = lefts([[(RED, 20)]] * 2 + [[(RED, 22), (BLUE, 200)]] * 8, find)
    assert list(found) == [1] and len(found[1]) == 10


def test_time_must_go_forward():
    track = PeopleTracker(detect)
    track(picture(), 1.0)
    with pytest.raises(ValueError, match="cannot follow"):
        track(picture(), 0.0)


def test_a_room_holds_the_person_and_leaves_out_whoever_is_clear_of_them():
    rng = np.random.default_rng(0)
    for corners in rng.uniform(0, 80, (50, 4, 2)):
        box, *others = np.hstack([corners, corners + 20])
        room = room_around(box, np.array(others), (100, 100))
        assert (room[:2] <= box[:2]).all() and (room[2:] >= box[2:]).all()
        for other in others:
            clear = (other[:2] >= box[2:]).any() or (other[2:] <= box[:2]).any()
            assert not clear or (other[:2] >= room[2:]).any() or (other[2:] <= room[:2]).any()


def test_the_box_of_a_stretch_encloses_that_part_of_the_walk():
    route = [Step(time, shares(left)) for time, left in enumerate([0, 40, 120, 80, 200])]
    assert box_between(route, 0.5, 3) == pytest.approx(shares(20, 120), abs=1e-4)
    assert box_between(route, 4.2, 9) == pytest.approx(shares(200), abs=1e-4)
