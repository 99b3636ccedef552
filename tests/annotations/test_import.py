import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.annotations.exports import cvat, eaf, imported, put, task, timeline, via, work
from tests.commands import ROOT
from viewaug.annotations import label_file
from viewaug.cli.main import main
from viewaug.data.readers.manifest import read_manifest, sheet

SIT = {"t": [(500, 1500, "sit")]}


def copied(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("a.mp4", name)


def test_the_command_imports_no_torch(here):
    put(here / "a.eaf", eaf(SIT))
    code = (
        "import sys; from viewaug.cli.main import main; main(); assert 'torch' not in sys.modules"
    )
    arguments = ["import", str(here / "a.eaf"), "--output", str(here / "new" / "m.csv")]
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, cwd=ROOT)
    assert [clip.video for clip in read_manifest(here / "new" / "m.csv")] == [here / "a.mp4"]


def test_nothing_is_overwritten(here):
    put(here / "mine.csv", "mine")
    with pytest.raises(SystemExit, match=r"mine\.csv exists"):
        main(["import", str(put(here / "a.eaf", eaf(SIT))), "--output", "mine.csv"])
    assert (here / "mine.csv").read_text() == "mine"


def test_labels_stay_text_for_a_spreadsheet_and_for_training(here):
    labels = ["=1+1", "NA", "007", "1e3", "-", "'=x", 'a "b", c', "#1", "café 飲む", "TRUE"]
    imported(put(here / "a.eaf", eaf({"t": [(n, n + 100, s) for n, s in enumerate(labels)]})))
    assert ",'=1+1," in (here / "manifest.csv").read_text("utf-8")
    assert [clip.label for clip in read_manifest(here)] == labels


@pytest.mark.parametrize(
    ("stated", "found"),
    [
        ("file:///D:/study/Tuesday/CAM.mp4", "videos/tuesday/cam.mp4"),
        ("..\\..\\monday\\cam.mp4", "videos/monday/cam.mp4"),
        ("file:/Users/x/cafe\u0301.mp4", "videos/deep/er/café.mp4"),
        ("file:///gone/b.mp4", "videos/b.mp4"),
    ],
)
def test_a_video_is_found_by_the_end_of_its_path(here, stated, found):
    copied("videos/monday/cam.mp4", "videos/tuesday/cam.mp4", "videos/deep/er/café.mp4")
    (here / "videos" / "loop").symlink_to(here / "videos")
    put(here / "labels" / "x.eaf", eaf(SIT, stated))
    assert imported("labels/x.eaf", "--videos", "videos", columns="video") == [(found,)]


def test_a_video_beside_its_labels_is_theirs_and_any_other_namesake_is_refused(here):
    copied("monday/cam.mp4", "tuesday/cam.mp4")
    put(here / "tuesday" / "x.eaf", eaf(SIT, "./cam.mp4"))
    assert imported("tuesday/x.eaf", "--videos", here)[0][0] == "tuesday/cam.mp4"
    with pytest.raises(SystemExit, match=r"(?s)any of these.*monday/cam.mp4.*tuesday/cam.mp4"):
        imported(put(here / "x.eaf", eaf(SIT, "./cam.mp4")))


def test_two_videos_never_become_one(here):
    with pytest.raises(SystemExit, match="both would be"):
        imported(put(here / "list.txt", "monday/a.mp4 1\ntuesday/a.mp4 2"))
    rows = imported(put(here / "list.txt", "/monday/b.mp4 1\n/tuesday/b.mp4 2"), columns="video")
    assert rows == [("b.mp4",), ("tuesday/b.mp4",)]


def test_missing_videos_are_listed_and_keep_their_rows(here, capsys):
    assert len(imported(put(here / "list.txt", "a.mp4 1\nb.mp4 2\nc/d.mp4 3"))) == 3
    said = capsys.readouterr().err
    assert "2 videos are missing" in said
    assert said.split()[-2:] == [str(here / "b.mp4"), str(here / "c" / "d.mp4")]


def test_files_of_several_tools_make_one_manifest(here):
    put(here / "a.eaf", eaf(SIT))
    put(here / "b.json", [task(work(timeline(1, 5, "run")), url="b.mp4", fps=5)])
    put(here / "c.csv", "File;Action;Onset;Offset\nc.mp4;nod;0,5;0:02")
    assert imported("a.eaf", "b.json", "c.csv") == [
        ("a.mp4", "sit", 0.5, 1.5),
        ("b.mp4", "run", 0, 1),
        ("c.mp4", "nod", 0.5, 2),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("Dear Ann,\nhere they are.", "none of the formats"),
        ({"images": []}, "none of the formats"),
        ("<html/>", "none of the formats"),
        ('<!DOCTYPE a [<!ENTITY e "sit">]><annotations>&e;</annotations>', "DOCTYPE"),
        (eaf(SIT)[:-30], "not sound XML"),
        ('{"a": {"annotations": [', "not sound JSON"),
        (eaf({"t": []}), "Found no labels"),
        (eaf({"t": [(900, 100, "sit")]}), "'sit' in a.mp4 runs from 0.9 to 0.1"),
        (eaf({"t": [("soon", 100, "sit")]}), "not a sound ELAN file.*soon"),
        ({"a": {"annotations": [{"segment": [1], "label": "x"}]}}, "At a/annotations/0/segment/1"),
        ('{"a": {"annotations": [{"segment": [1, NaN], "label": "x"}]}}', "finite number"),
        ([task(work(timeline(0, 4, "sit")))], "ranges/0/start: .* greater than 0"),
        ([task(work(timeline(1, 4, "sit")), fps="0")], "rate of 0"),
        (via({"vid": "9", "z": [1, 2], "av": {}}), "not a sound VIA file: '9' is missing"),
        (cvat("").replace("\n", "<image/>"), "CVAT for images"),
        ("youtube_id,time_start,time_end\nx,1,2", "no column of labels"),
        ("x,0902,0.1,0.1,0.5,0.5,1,0\nx,0903,0.1,0.1", "row 2 lacks"),
        ("x,n/a,0.1,0.1,0.5,0.5,1,0\nx,0903,0.1,0.1,0.5,0.5,1,0", "row 1: one of n/a"),
        ("label,youtube_id,time_start,time_end\nsit,x,1.417,1.427", "may mean 1417"),
        ("Media file path,Subject,Behavior,Behavioral category\na.mp4,,sit,", "not a sound BORIS"),
        ("#,file_list,temporal_coordinates,metadata\n1,[],[],{}", "ATTRIBUTE' is gone"),
        ("a.mp4 1\nb.mp4\n", "line 2 has no label"),
        ("video,label,start,end\na.mp4,sit,2,1", "row 2.*not after"),
        ("video,label,box_left\na.mp4,sit,20", "row 2 .*shares of the frame"),
        ("WEBVTT\n\n00:01.000 -> 00:02.000\nsit\n", "not a sound WebVTT"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_an_unusable_file_is_refused_with_the_cause(here, content, message):
    with pytest.raises(SystemExit, match=f"(?s){message}"):
        imported(put(here / "labels", content))
    assert not (here / "manifest.csv").exists()


def test_another_encoding_can_be_named(here):
    (here / "list.txt").write_bytes("a.mp4 café".encode("cp1252"))
    with pytest.raises(SystemExit, match="--encoding cp1252"):
        imported("list.txt")
    assert imported("list.txt", "--encoding", "cp1252", columns="label") == [("café",)]


def test_oversized_files_are_refused_unread(here, monkeypatch):
    with (here / "big.json").open("wb") as file:
        file.truncate(sheet.MAX_BYTES + 1)
    with pytest.raises(SystemExit, match="200,000,000 bytes"):
        imported("big.json")
    monkeypatch.setattr(label_file, "MAX_BYTES", 1000)
    with zipfile.ZipFile(here / "task.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations.xml", " " * 1001)
    with pytest.raises(SystemExit, match="1,000 bytes unpacked"):
        imported("task.zip")


def test_a_name_that_is_not_unicode_is_refused_and_nothing_is_written(here):
    (here / "caf\udce9").mkdir()
    (here / "a.mp4").rename(here / "caf\udce9" / "a.mp4")
    with pytest.raises(SystemExit, match=r"not Unicode text.*caf\\udce9"):
        imported(put(here / "list.txt", "a.mp4 7\n"))
    half_an_emoji = {"b": {"annotations": [{"segment": [1, 2], "label": "\ud83d"}]}}
    with pytest.raises(SystemExit, match=r"(?i)unicode"):
        imported(put(here / "a.json", half_an_emoji))
    assert not list(here.glob("*.csv"))
