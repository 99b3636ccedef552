import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewaug.perception.tracking import follow, steady_windows

RATE, FRAME = 2, (640, 480)
NOBODY = np.empty((0, 5))


def person(left, top=100, height=200, score=0.9):
    return [left, top, left + 0.4 * height, top + height, score]


def windows_of(boxes, fps=10):
    times = np.arange(len(boxes) * fps // RATE) / fps
    return steady_windows(np.array(boxes, float)[:, :4], RATE, times, 0.1, FRAME)


def test_the_window_is_a_square_with_a_tenth_to_spare():
    assert (windows_of([person(300)] * 4) == [220, 80, 240, 240]).all()


def test_a_trembling_box_gives_a_still_window():
    boxes = person(300) + np.random.default_rng(0).normal(0, 4, (20, 5))
    assert len(np.unique(windows_of(boxes), axis=0)) == 1


def test_the_window_glides_after_someone_who_walks():
    windows = windows_of([person(20 + 25 * step) for step in range(20)])
    assert windows[-1, 0] - windows[0, 0] > 250
    assert np.abs(np.diff(windows, axis=0)).max() < 30
    assert windows[:, 2].max() <= 1.25 * 240


@given(
    st.lists(
        st.tuples(st.integers(0, 500), st.integers(0, 170), st.integers(20, 300)),
        min_size=1,
        max_size=12,
    )
)
def test_any_window_holds_the_person_and_stays_in_the_frame(places):
    boxes = np.array([person(*place) for place in places])
    left, top, side, _ = windows_of(boxes)[::5].T
    corners = np.column_stack([left, top, left + side, top + side])
    assert (corners[:, :2] <= boxes[:, :2] + 1).all() and (
        corners[:, 2:] >= boxes[:, 2:4] - 1
    ).all()
    assert (corners >= 0).all() and (corners[:, 2:] <= FRAME).all()


def test_the_track_stays_on_one_person_when_another_crosses():
    main = [person(100 + 40 * step) for step in range(10)]
    other = [
        person(470 - 40 * step, height=190, score=0.8 + 0.19 * (step == 7)) for step in range(10)
    ]
    both = [
        np.array(pair[:: (-1) ** step]) for step, pair in enumerate(zip(main, other, strict=True))
    ]
    assert follow(both, RATE) == pytest.approx(np.array(main)[:, :4])


def test_frames_with_nobody_are_filled_from_their_neighbours():
    seen = [NOBODY, np.array([person(100)]), NOBODY, np.array([person(140)]), NOBODY]
    assert follow(seen, RATE)[:, 0].tolist() == [100, 100, 120, 140, 140]
    assert follow([NOBODY] * 3, RATE) is None


def test_a_glimpse_elsewhere_is_ignored_but_a_newcomer_takes_over():
    first, glimpse, newcomer = ([np.array([person(left)])] for left in (50, 550, 400))
    lefts = follow(first * 6 + glimpse + [NOBODY] * 6 + newcomer * 3, RATE)[:, 0]
    assert (lefts[5], lefts[-1], lefts.max()) == (50, 400, 400)
