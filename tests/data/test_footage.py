"""Footage is known by its content."""

import shutil

import numpy as np
import pytest

from viewaug.data.clip import Clip
from viewaug.data.footage import identify
from viewaug.data.footage.fingerprint import fingerprint
from viewaug.data.footage.identify import footage_of, is_published
from viewaug.data.survey.probes import Survey


def footage(folder, *names, **options):
    clips = [Clip(folder / name, "a", "1", "") for name in names]
    return footage_of(clips, Survey(folder / "cache/memo.json"), **options)


@pytest.mark.parametrize("size", [100, 3 * 2**20])
def test_links_and_copies_are_one_recording_and_one_changed_byte_is_another(tmp_path, size):
    content = bytearray(np.random.default_rng(0).bytes(size))
    (tmp_path / "a").write_bytes(content)
    shutil.copy(tmp_path / "a", tmp_path / "copy")
    (tmp_path / "soft").symlink_to("a")
    (tmp_path / "hard").hardlink_to(tmp_path / "a")
    content[size // 20] ^= 1  # Between the samples of the large file.
    (tmp_path / "other").write_bytes(content)
    *same, other = footage(tmp_path, "a", "copy", "soft", "hard", "other")
    assert len(set(same)) == 1 and other not in same
    assert len(set(footage(tmp_path, "a", "copy", "soft", published=True))) == 3


def test_a_file_is_read_again_only_once_it_has_changed(tmp_path, monkeypatch):
    read = []
    monkeypatch.setattr(identify, "fingerprint", lambda p: read.append(p) or fingerprint(p))
    (tmp_path / "a").write_bytes(b"one")
    first = footage(tmp_path, "a", "absent")
    assert footage(tmp_path, "a", "absent") == first and len(read) == 1 and first[1] == ""
    (tmp_path / "a").write_bytes(b"another")
    assert footage(tmp_path, "a") != first[:1]


def test_only_the_readers_of_public_datasets_count_as_published():
    assert is_published("viewaug.data.readers.ntu.read_ntu")
    assert not is_published("viewaug.data.readers.manifest.read_manifest")
    assert not is_published("mine.read_ntu")
