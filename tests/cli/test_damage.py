"""Damage in the middle of a file, which only shows when the caches are filled."""

import pytest

from tests.commands import refusal
from tests.data import fakes
from viewaug.cli.main import main
from viewaug.data.split import read_table

SETTINGS = ["data=folders", "protocol.train_views=[hall]", "recipe=baseline", *fakes.TINY]


@pytest.fixture
def damaged(tmp_path):
    """A frame of a training clip and a frame of a test clip."""
    fakes.folders(tmp_path / "data")
    folders = [tmp_path / "data/hall/NA/0", tmp_path / "data/kitchen/007/c"]
    fakes.frames(folders[0], [f"{n}.jpg" for n in range(12)])
    return [fakes.put(folder / "4.jpg", b"damaged") for folder in folders]


@pytest.mark.parametrize("command", ["train", "prepare"])
def test_every_damaged_file_is_named_at_once_until_it_is_mended(command, damaged, tmp_path, capsys):
    arguments = [*SETTINGS, *fakes.places(tmp_path)]
    main(["check", *arguments])
    for attempt in (command, "check"):
        listing = refusal(capsys, attempt, *arguments).partition("Found 2 bad files")[2]
        assert all(str(part) in listing for part in (*damaged, "data.skip_bad=true"))
    for frame in damaged:
        frame.write_bytes(frame.with_name("3.jpg").read_bytes())
    main([command, *arguments])


def test_skipping_leaves_them_out_in_one_go(damaged, tmp_path):
    main(["train", *SETTINGS, *fakes.places(tmp_path), "data.skip_bad=true"])
    videos = set(read_table(tmp_path / "run/split.csv")["video"])
    assert len(videos) == 11 and not videos & {str(frame.parent) for frame in damaged}
    assert len(read_table(tmp_path / "run/faults.csv")) == 2
