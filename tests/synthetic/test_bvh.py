import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viewaug.errors import UserError
from viewaug.synthetic.bvh import read_bvh

ARM = """\
HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Arm
  {
    OFFSET 1 0 0
    CHANNELS 1 Zrotation
    End Site
    {
      OFFSET 2 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
0 0 0 0 0 0 0
5 6 7 90 0 90 90
"""


def written(folder, text):
    path = folder / "take.bvh"
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    "text",
    [ARM, "\ufeff" + ARM.replace("\n", "\r\n").replace("  ", "\t")],
    ids=["plain", "windows"],
)
def test_rotations_apply_in_the_order_of_their_channels(tmp_path, text):
    capture = read_bvh(written(tmp_path, text))
    assert (capture.names, capture.parents, capture.fps) == (["Hips", "Arm", ""], [-1, 0, 1], 25)
    np.testing.assert_allclose(capture.positions[0], [[0, 0, 0], [1, 0, 0], [3, 0, 0]])
    np.testing.assert_allclose(capture.positions[1], [[5, 6, 7], [5, 6, 6], [3, 6, 6]], atol=1e-9)


@pytest.mark.parametrize(
    ("sound", "broken", "line", "problem"),
    [
        pytest.param(ARM, "", 1, "ends early", id="empty"),
        ("HIERARCHY", "<html>", 1, "expected HIERARCHY"),
        ("OFFSET 1 0 0", "OFFSET 1 zero 0", 8, "expected a number"),
        ("1 Zrotation", "1 Wrotation", 9, "expected a channel"),
        ("CHANNELS 1", "CHANNELS 1000000000", 10, "expected a channel"),
        ("}\nMOTION", "MOTION", 15, "expected JOINT or End or }"),
        ("Time: 0.04", "Time: 0", 18, "frame time"),
        ("Frames: 2", "Frames: 99999999999", 20, "promises"),
        ("5 6 7 90 0 90 90", "5 6 7 90", 20, "expected 7 values, found 4"),
        ("5 6 7", "5 six 7", 20, "not a number"),
        ("5 6 7", "5 nan 7", 20, "not finite"),
    ],
)
def test_a_malformed_file_is_refused_by_name_and_line(tmp_path, sound, broken, line, problem):
    with pytest.raises(UserError, match=rf"take\.bvh, line {line}: .*{problem}"):
        read_bvh(written(tmp_path, ARM.replace(sound, broken)))


@given(st.integers(0, len(ARM) - 4))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, length):
    with pytest.raises(UserError, match=r"line \d+"):
        read_bvh(written(tmp_path_factory.mktemp("cut"), ARM[:length]))
