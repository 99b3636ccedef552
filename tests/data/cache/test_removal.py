"""`viewaug cache` lists each dataset's share, and removes all of it and nothing else."""

import shutil
from dataclasses import dataclass

import numpy as np
import pytest

from tests.commands import refusal, settings_of
from tests.data import fakes
from tests.video.recorded import record
from viewaug.cli.main import main
from viewaug.data.cache.entry import write_entry
from viewaug.data.cache.frames import Frames
from viewaug.data.cache.product import ArrayProduct
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.cache.store import Cache
from viewaug.jobs.dataset import Dataset
from viewaug.jobs.settings import resolve
from viewaug.video import scans


@dataclass(frozen=True)
class Plugin(ArrayProduct):
    """It reads another product, and no file."""

    kind = "plugin"
    needs = (Frames(FrameSettings()),)

    def sources(self, clip):
        return []

    def compute(self, clip, frames):
        return np.zeros(3)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(scans, "_WORTH_KEEPING", 1)
    monkeypatch.setenv("VIEWAUG_CACHE", str(tmp_path / "default"))
    return tmp_path / "cache"


def fill(cache, manifest, *videos):
    for video in videos:
        if not video.exists():
            video.parent.mkdir(exist_ok=True)
            record(video, range(5), first=len(list(cache.parent.rglob("*.ts"))))
    manifest.write_text("video,label,view\n" + "".join(f"{v},walk,1\n" for v in videos))
    request = fakes.request(cache.parent, "manifest", f"data.root={manifest}", "model=x3d_tiny")
    dataset = Dataset(resolve(request.values), ["rgb"], cache.parent)
    dataset.retry_after_damage(lambda own: own.get(Plugin(), dataset.find().clips))


def held(cache):
    return {path for path in cache.rglob("*") if path.is_file() and path.name != ".lock"}


def command(capsys, cache, *arguments):
    capsys.readouterr()
    main(["cache", "--cache-dir", str(cache), *map(str, arguments)])
    return "".join(capsys.readouterr())


@pytest.mark.parametrize("named", ["ward/list.csv", "ward"])
@pytest.mark.parametrize("gone", [False, True])
def test_a_dataset_goes_whole_and_alone(cache, tmp_path, capsys, monkeypatch, named, gone):
    ward, other, elsewhere = (tmp_path / name for name in ("ward", "ward2", "elsewhere"))
    fill(cache, other / "list.csv", other / "a.ts")
    Cache(cache).once("stages", 0, lambda: b"weights")
    fakes.put(mine := cache / "notes" / "ab" / "mine.bin")
    before = held(cache)
    fill(cache, ward / "list.csv", ward / "a.ts", elsewhere / "dropped.ts")
    record(ward / "a.ts", range(9))  # Entries of its earlier state stay behind.
    fill(cache, ward / "list.csv", ward / "a.ts", ward / "b.ts")
    fakes.put(next(cache.glob("frames/??")) / ".draft-0.bin", b"half of its frames")
    if gone:
        shutil.rmtree(ward), shutil.rmtree(elsewhere)

    listing = command(capsys, cache)
    own = listing.partition(f"{ward / 'list.csv'}")[2].partition("\n\n")[0].splitlines()
    assert [line.split()[:2] for line in own[1:]] == [
        [kind, "4"] for kind in ("frames", "packets", "plugin")
    ]
    assert ("no longer there" in own[0]) == gone and "(no footage)" in listing
    monkeypatch.chdir(tmp_path)
    assert command(capsys, cache, "--remove", named).startswith("Removed 12 files")
    assert held(cache) == before and mine.exists()
    assert gone or (ward / "a.ts").exists()
    assert not (tmp_path / "default").exists()


def test_a_dataset_that_shares_a_video_is_named_and_keeps_the_rest(cache, tmp_path, capsys):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    fill(cache, first, tmp_path / "a.ts", tmp_path / "both.ts")
    fill(cache, second, tmp_path / "b.ts", tmp_path / "both.ts")
    assert f"cache them again:\n  {second}" in command(capsys, cache, "--remove", first)
    assert len(list(cache.glob("frames/*/*.bin"))) == 1


def test_one_video_can_go(cache, tmp_path, capsys):
    fill(cache, tmp_path / "list.csv", tmp_path / "a.ts", tmp_path / "b.ts")
    assert "Removed 3 files" in command(capsys, cache, "--remove", tmp_path / "a.ts")
    assert str(tmp_path / "list.csv") in command(capsys, cache)


def test_entries_of_an_earlier_version_are_named_and_go_on_request(cache, tmp_path, capsys):
    fill(cache, tmp_path / "list.csv", tmp_path / "a.ts")
    write_entry(old := cache / "depth" / "00" / f"{'0' * 24}.bin", [b"map"], {})
    assert "--remove-unknown" in command(capsys, cache, "--remove", tmp_path / "list.csv")
    assert held(cache) == {old} and "(unknown footage)" in command(capsys, cache)
    command(capsys, cache, "--remove-unknown")
    assert not held(cache)


def test_rendered_videos_go_and_a_users_own_in_the_cache_folder_stay(cache, tmp_path, capsys):
    small = "data.subjects=1", "data.takes=1", "data.other_takes=1", "data.size=32"
    Dataset(settings_of(*small, f"cache_dir={cache}"), ["rgb"], tmp_path).find()
    fill(cache, tmp_path / "list.csv", own := cache / "synthetic" / "own.ts")
    assert "rendered videos" in command(capsys, cache)
    for name in ("synthetic", tmp_path / "list.csv"):
        command(capsys, cache, "--remove", name)
    assert held(cache) == {own}


@pytest.mark.parametrize(("name", "said"), [("lisst.csv", "list.csv"), ("", "needs a dataset")])
def test_a_wrong_name_removes_nothing(cache, tmp_path, capsys, monkeypatch, name, said):
    fill(cache, tmp_path / "list.csv", tmp_path / "a.ts")
    monkeypatch.chdir(tmp_path)
    before = held(cache)
    assert said in refusal(capsys, "cache", "--cache-dir", cache, "--remove", name)
    assert held(cache) == before
