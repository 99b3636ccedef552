import json
from pathlib import Path

import numpy as np
import pytest
from pympi import Eaf

from tests.annotations.exports import imported, video
from viewaug.annotations.annotation import Annotation
from viewaug.annotations.exporting import FORMATS, destinations, write_events
from viewaug.cli.main import main
from viewaug.data.readers.manifest import read_manifest
from viewaug.errors import UserError
from viewaug.video.encode import write_video

LABELS = ["sit", "=1+1", "<b>a & b</b> --> c", "007", "飲む", 'say "NA", twice']
RATE = 30000 / 1001


@pytest.mark.parametrize("printed", [False, True])
@pytest.mark.parametrize("name", FORMATS)
def test_events_survive_to_within_a_frame(here, capsysbinary, name, printed):
    recording = video(Path("José's 100% (2)", "a+b #1 %20.mp4"), fps=RATE)
    cuts = np.cumsum(np.random.default_rng(0).uniform(0.05, 0.6, len(LABELS) + 1)).tolist()
    events = [Annotation(recording, s, *cuts[n : n + 2], score=0.5) for n, s in enumerate(LABELS)]
    file = here / "out" / f"events{FORMATS[name].suffix}"
    write_events(name, {recording: events}, None if printed else file)
    if printed:
        file.parent.mkdir()
        file.write_bytes(capsysbinary.readouterr().out)
    imported(file)
    clips = read_manifest(here)
    assert [(clip.video, clip.label) for clip in clips] == [(here / recording, s) for s in LABELS]
    errors = np.subtract([(c.start, c.end) for c in clips], [(e.start, e.end) for e in events])
    assert np.abs(errors).max() <= (0.5 / RATE if name == "label-studio" else 0.0005)


@pytest.mark.parametrize("name", FORMATS)
def test_a_video_with_no_event_gives_a_sound_empty_file(here, name):
    write_events(name, {here / "a.mp4": []}, here / "events")
    with pytest.raises(SystemExit, match="Found no labels"):
        imported("events")


def test_people_who_overlap_have_a_tier_each_in_elan(here):
    events = [Annotation(here / "a.mp4", "sit", 0.5, 2, track=track) for track in "12"]
    write_events("elan", {here / "a.mp4": events}, here / "out" / "a.eaf")
    document = Eaf(here / "out" / "a.eaf")
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "../a.mp4"
    assert document.get_annotation_data_for_tier("events 2") == [(500, 2000, "sit")]


def test_label_studio_gets_frames_from_one_and_their_rate(here):
    event = Annotation(here / "a.mp4", "sit", 0, 1, score=0.75)
    write_events("label-studio", {event.video: [event]}, here / "tasks.json")
    (task,) = json.loads((here / "tasks.json").read_text())
    (region,) = task["predictions"][0]["result"]
    assert (task["data"]["fps"], region["score"]) == (10, 0.75)
    assert region["value"] == {"ranges": [{"start": 1, "end": 10}], "timelinelabels": ["sit"]}


def test_each_video_has_a_file_of_its_own_that_does_not_exist(here):
    a, b = Path("x/a.mp4"), Path("x/b.mp4")
    assert destinations("csv", [a, b], Path("e.csv")) == {a: Path("e.csv"), b: Path("e.csv")}
    assert destinations("elan", [a, b], Path("out")) == {a: Path("out/a.eaf"), b: Path("out/b.eaf")}
    assert destinations("webvtt", [a], Path("e.vtt")) == {a: Path("e.vtt")}
    for arguments, message in {
        ("elan", (a, b), None): "Name a folder",
        ("elan", (a, Path("y/a.mp4")), Path("out")): "2 videos would write",
        ("csv", (a,), Path("a.mp4")): "exists",
    }.items():
        with pytest.raises(UserError, match=message):
            destinations(*arguments)


def test_predict_writes_events_that_import_reads(here, run, capsys):
    for name, seconds in {"a.mp4": 4, "b.mp4": 1}.items():  # Black frames would have no event.
        blocks = np.random.default_rng(0).integers(256, size=(4, 8, 3), dtype=np.uint8)
        picture = blocks.repeat(5, 0).repeat(5, 1) // 2 + 60
        frames = np.repeat(picture[None], 10 * seconds, 0)
        for number, frame in enumerate(frames):
            frame[5:15, number % 30 :][:, :8] = 255
        write_video(here / name, frames, 10)
    main(["predict", str(run), "a.mp4", "b.mp4", "--json", "--format", "elan", "-o", "events"])
    results = json.loads(capsys.readouterr().out)
    events = [(r["video"], e) for r in results for e in r["timeline"]]
    expected = [(v, e["label"], round(e["start"], 3), round(e["end"], 3)) for v, e in events]
    assert imported("events/a.eaf", "events/b.eaf") == expected != []
    capsys.readouterr()
    main(["predict", str(run), "a.mp4", "b.mp4", "--format", "csv"])
    (here / "printed.csv").write_text(capsys.readouterr().out)
    assert [row[:2] for row in imported("printed.csv")] == [row[:2] for row in expected]
