"""`viewaug watch` on pipes, and on cameras on loopback."""

import json
import signal
import threading
import traceback
from unittest.mock import Mock

import numpy as np
import pytest

import viewaug
from tests.commands import refusal
from tests.video.cameras import PASSWORD, Camera, Take
from tests.video.recorded import record
from tests.video.test_live import piped
from viewaug.cli.main import main
from viewaug.data.split import read_table
from viewaug.events.finder import EventFinder
from viewaug.video.decode import iter_frames
from viewaug.video.live import stream


@pytest.fixture
def camera():
    """For arguments that are refused before anything is opened."""
    with Camera("rtsp") as camera:
        yield camera
    assert not camera.calls


@pytest.fixture(scope="module")
def recording(run, tmp_path_factory):
    """Three actions with an empty scene between them. It ends during the last."""
    videos = read_table(run / "predictions.csv").drop_duplicates("label")["video"]
    frames = []
    for video in videos[:3]:
        action = np.repeat(list(iter_frames(video)), 2, axis=0)
        frames += [*np.zeros((50, *action.shape[1:]), np.uint8), *action, *action]
    path = tmp_path_factory.mktemp("watch") / "day.ts"
    return record(path, range(len(frames)), picture=frames.__getitem__)


@pytest.fixture(scope="module")
def timeline(run, recording):
    events = [event.to_json() for event in viewaug.load(run).predict(recording).timeline]
    assert len(events) >= 3
    return events


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(stream, "FIRST_WAIT", 0.05)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def ended(lines):
    """The whole events and gaps. Each must follow the notice of its beginning."""
    begun, whole = lines[::2], lines[1::2]
    assert [(e["start"], e["label"], e["end"]) for e in begun] == [
        (e["start"], e["label"], None) for e in whole
    ]
    assert all(event["end"] >= event["start"] for event in whole)
    return whole


def watch(capsys, *arguments):
    """The command's whole events, its messages and its exit status."""
    status = 0
    try:
        main(["watch", *map(str, arguments)])
    except SystemExit as stop:
        status = stop.code
    out, messages = capsys.readouterr()
    assert PASSWORD not in f"{out}{messages}{status}"
    return ended([json.loads(line) for line in out.splitlines()]), messages, status


def when_an_event_begins(monkeypatch, act):
    real = EventFinder.push

    def push(*arguments, **options):
        if events := real(*arguments, **options):
            monkeypatch.setattr(EventFinder, "push", real)
            act()
        return events

    monkeypatch.setattr(EventFinder, "push", push)


def test_a_pipe_gives_the_events_of_predict(run, recording, timeline, capsys, monkeypatch):
    with piped(recording.read_bytes()) as pipe, open(pipe.fileno(), closefd=False) as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        events, _, status = watch(capsys, run, "-")
    assert events == list(map(pytest.approx, timeline)) and not status


def test_events_do_not_depend_on_the_clocks_origin(run, recording):
    def found(origin):
        finder = viewaug.load(run).finder()
        frames = enumerate(iter_frames(recording, max_fps=finder.rate))
        events = [e for n, frame in frames for e in finder.push(frame, origin + n / finder.rate)]
        return [(e.label, round(e.start - origin, 2), round(e.score, 5)) for e in events]

    assert found(0) and found(0) == found(17.301) == found(86_400.7)


def test_events_come_while_the_pipe_is_still_open(run, recording, timeline):
    with piped(recording.read_bytes(), b"", pause=600) as pipe:
        events = viewaug.watch(run, pipe)
        assert next(events).end is None and next(events).to_json() == pytest.approx(timeline[0])
        events.stop()
        ended([event.to_json() for event in events])


@pytest.mark.parametrize("scheme", ["http", "rtsp"])
def test_a_lost_camera_leaves_a_gap_that_no_event_crosses(
    run, recording, timeline, scheme, capsys, tmp_path, monkeypatch
):
    monkeypatch.setattr("viewaug.jobs.watch._HURRY", np.inf)  # A busy machine changes nothing.
    monkeypatch.setattr("viewaug.video.live.decoding.BEHIND", np.inf)
    with Camera(scheme, Take(recording), None, Take(recording)) as camera:
        (tmp_path / "camera.txt").write_text(camera.url + "\n")
        events, said, status = watch(capsys, run, f"@{tmp_path / 'camera.txt'}", "--retry=0.3")
    labels = [event["label"] for event in timeline]
    assert [event["label"] for event in events] == [*labels, None, *labels, None]
    before, gap, after = events[len(labels) - 1 :][:3]
    assert gap["gap"] == stream.LOST and before["end"] == gap["start"] == timeline[-1]["end"]
    assert after["start"] == pytest.approx(gap["end"] + timeline[0]["start"], abs=0.01)
    assert "Trying again" in said and "did not come back" in status


def test_an_end_in_mid_frame_is_an_error_after_the_events(run, recording, timeline, capsys):
    def noisy(number):
        return np.random.default_rng(number).integers(256, size=(32, 32, 3), dtype=np.uint8)

    last = record(recording.with_name("last.ts"), range(1), picture=noisy).read_bytes()
    (cut := recording.with_name("cut.ts")).write_bytes(recording.read_bytes() + last[:-400])
    events, _, status = watch(capsys, run, cut)
    assert (
        events == list(map(pytest.approx, timeline)) and "ends in the middle of a frame" in status
    )


@pytest.mark.parametrize("broken", [["push"], ["push", "flush"]])
def test_a_failure_of_the_model_ends_the_open_event(run, recording, monkeypatch, broken):
    events = viewaug.watch(run, recording)
    began = next(events)
    for name in broken:
        monkeypatch.setattr(EventFinder, name, Mock(side_effect=OSError("out of order")))
    whole = next(events)
    assert whole.end > whole.start == began.start
    with pytest.raises(OSError, match="out of order"):
        list(events)


@pytest.mark.parametrize("dropped", [False, True])
def test_a_loop_that_is_left_releases_its_source(run, recording, dropped):
    before = set(threading.enumerate())
    events = viewaug.watch(run, recording)
    next(events)
    (receiver,) = (t for t in set(threading.enumerate()) - before if t.name == "viewaug stream")
    if dropped:
        del events
    else:
        events.stop()
    receiver.join(20)
    assert not receiver.is_alive()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_open_event(run, recording, timeline, capsys, monkeypatch, number):
    before = signal.getsignal(number)
    when_an_event_begins(monkeypatch, lambda: signal.raise_signal(number))
    events, _, status = watch(capsys, run, recording)
    assert events[0]["start"] == timeline[0]["start"] and events[-1]["end"] < timeline[-1]["start"]
    assert status == 128 + number and signal.getsignal(number) is before


def test_ctrl_c_in_python_ends_the_open_event_and_is_then_raised(run, recording, monkeypatch):
    when_an_event_begins(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    before, lines = signal.signal(signal.SIGINT, signal.default_int_handler), []
    with pytest.raises(KeyboardInterrupt):
        for event in viewaug.watch(run, recording):
            lines.append(event.to_json())
    assert ended(lines) and signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["{url}", "RUN"], "the run comes first"),
        (["RUN", "-", "{url}"], "unrecognized arguments"),
        (["RUN", "{url}", PASSWORD, "--peple"], "--peple"),
        (["RUN", "-", "--timeout", "{url}"], "invalid float"),
        (["RUN", "{bare}"], "/... does not exist"),
        (["RUN", "{url}"], "RUN"),
        (["RUN", "{url}", "--retry=-1"], "--retry must be"),
    ],
)
def test_a_mistyped_command_is_refused_without_its_password(arguments, said, camera, capsys):
    urls = {"url": camera.url, "bare": camera.url.removeprefix("rtsp://")}
    message = refusal(capsys, "watch", *(argument.format(**urls) for argument in arguments))
    assert said in message and PASSWORD not in message


def test_predict_and_python_refuse_a_url_without_its_password(run, camera, capsys):
    message = refusal(capsys, "predict", run, camera.url)
    assert "viewaug watch" in message and PASSWORD not in message
    for arguments in [(camera.url, run), ("no run", camera.url)]:
        with pytest.raises(viewaug.UserError) as caught:
            viewaug.watch(*arguments)
        error = caught.value.with_traceback(caught.tb.tb_next)  # Without this test's variables.
        trace = traceback.TracebackException.from_exception(error, capture_locals=True)
        assert PASSWORD not in "".join(trace.format())
