import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from viewaug.errors import UserError
from viewaug.video.depth import iter_depth
from viewaug.video.encode import write_depth_video

MAPS = np.random.default_rng(0).integers(0, 2**16, (12, 6, 10), np.uint16)


def write_images(folder):
    folder.mkdir()
    for number, depth in enumerate(MAPS):
        Image.fromarray(depth).save(folder / f"Depth-{number}.png")


WRITERS = {
    "images": write_images,
    "maps.mkv": lambda path: write_depth_video(path, MAPS, 30),
    "maps.npy": lambda path: np.save(path, MAPS),
    "maps.npz": lambda path: np.savez(path, depth=MAPS, times=np.arange(12)),
    "maps.mat": lambda path: savemat(path, {"d_depth": MAPS.transpose(1, 2, 0)}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_sixteen_bits_are_read_exactly(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert np.array_equal(list(iter_depth(tmp_path / name)), MAPS)
    assert np.array_equal(list(iter_depth(tmp_path / name, 0.1, 0.3)), MAPS[3:9])


def test_values_that_are_no_distance_become_missing(tmp_path):
    np.save(tmp_path / "maps.npy", [[[np.nan, np.inf, -1, 2.5]]])
    assert next(iter_depth(tmp_path / "maps.npy")).tolist() == [[0, 0, 0, 2.5]]


@pytest.mark.parametrize("name", ["maps.mkv", "maps.npy", "maps.npz", "maps.mat"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_a_cut_file_is_named(tmp_path, name, share):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(UserError, match=name):
        list(iter_depth(path))


def test_two_stacks_in_one_file_are_ambiguous(tmp_path):
    np.savez(tmp_path / "maps.npz", depth=MAPS, infrared=MAPS)
    with pytest.raises(UserError, match="holds 2 three-dimensional"):
        list(iter_depth(tmp_path / "maps.npz"))
