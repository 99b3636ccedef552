"""Streams from pipes, and from cameras on loopback. Each frame has its number painted into it."""

import os
import re
import socket
import threading
import time
import traceback
from contextlib import contextmanager, suppress
from itertools import pairwise

import av
import numpy as np
import pytest

from tests.video import painted
from tests.video.cameras import PASSWORD, Camera, Take
from tests.video.recorded import B_FRAMES, FPS, joined, record, spoil
from viewaug.errors import UserError
from viewaug.video.decode import iter_frames
from viewaug.video.live import connection, decoding
from viewaug.video.live import stream as streaming
from viewaug.video.live.pictures import DROPPED, Frame, Gap
from viewaug.video.live.source import Source
from viewaug.video.live.stream import LOST, Stream
from viewaug.video.losses import MISSING
from viewaug.video.urls import redacted

each_scheme = pytest.mark.parametrize("scheme", ["http", "rtsp"])


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return record(tmp_path_factory.mktemp("live") / "clip.ts", range(50))


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(streaming, "FIRST_WAIT", 0.05)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@contextmanager
def piped(*parts, pause=0.0):
    """A pipe through which these bytes come."""
    out, into = os.pipe()

    def write():
        with suppress(BrokenPipeError), os.fdopen(into, "wb", 0) as file:
            for number, part in enumerate(parts):
                time.sleep(pause * bool(number))
                file.write(part)

    threading.Thread(target=write, daemon=True).start()
    with os.fdopen(out, "rb") as file:
        yield file


def read(source, rate=FPS, side=None, each=lambda item: None, **options):
    """The frames, the whole gaps, and the error with which it ends."""
    items, error = [], None
    try:
        for item in Stream(Source.of(source), rate, side, **{"retry": 0} | options):
            items.append(item)
            each(item)
    except UserError as fault:
        error = fault
    gaps = [item for item in items if isinstance(item, Gap)]
    assert [gap._replace(end=None) for gap in gaps[1::2]] == gaps[::2]
    frames = [item for item in items if isinstance(item, Frame)]
    assert all(one.time < other.time for one, other in pairwise(frames))
    assert not any(gap.start <= frame.time < gap.end for gap in gaps[1::2] for frame in frames)
    return frames, gaps[1::2], error


def read_pipe(path, *arguments, **options):
    with piped(path.read_bytes()) as pipe:
        return read(pipe, *arguments, **options)


def numbers(frames):
    return [painted.number_in(frame.rgb) for frame in frames]


class TestPipes:
    @pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.flv", "a.nut", "a.h264", "a.avi"])
    @pytest.mark.parametrize("rate", [3.5, 10, 100])
    def test_it_gives_the_very_pictures_of_the_file(self, tmp_path, name, rate):
        path = record(tmp_path / name, range(60), options=B_FRAMES)
        frames, gaps, error = read_pipe(path, rate, 16)
        expected = list(iter_frames(path, max_fps=rate, short_side=16))
        np.testing.assert_array_equal([frame.rgb for frame in frames], expected)
        times = np.arange(len(expected)) / min(rate, FPS)
        assert [frame.time for frame in frames] == pytest.approx(times)
        assert not gaps and not error

    @pytest.mark.parametrize("options", [None, B_FRAMES])
    def test_an_avi_whose_rate_varies_is_timed_as_its_file_is(self, tmp_path, options):
        ticks = [*range(20), *range(20, 40, 4), *range(40, 60)]
        frames, gaps, error = read_pipe(record(tmp_path / "a.avi", ticks, options=options))
        assert numbers(frames) == np.repeat(range(45), np.diff([*ticks, 60])).tolist()
        assert not gaps and not error

    def test_a_slow_reader_loses_nothing(self, clip, monkeypatch):
        monkeypatch.setattr(decoding, "BEHIND", 0.0)
        frames, gaps, _ = read_pipe(clip, each=lambda item: time.sleep(0.2 * (item.time == 0)))
        assert numbers(frames) == list(range(50)) and not gaps

    def test_missing_time_is_a_gap_and_a_slow_pace_is_not(self, tmp_path):
        ticks = [*range(25), *range(100, 125), *range(160, 280, 40), 280, 281, 321]
        frames, gaps, _ = read_pipe(record(tmp_path / "a.mkv", ticks))
        assert gaps == [pytest.approx((1, 4, MISSING)), pytest.approx((5, 6.4, MISSING))]
        assert (numbers(frames)[25], frames[25].time) == (25, pytest.approx(4))
        assert numbers(frames)[50:] == [*np.repeat(range(50, 56), [40, 40, 40, 1, 40, 1])]

    def test_time_runs_on_when_the_clock_is_set_anew(self, tmp_path, clip):
        late = record(tmp_path / "late.ts", range(9000, 9050), first=50)
        frames, gaps, _ = read_pipe(joined(tmp_path / "all.ts", clip, late, clip))
        assert numbers(frames) == [*range(100), *range(50)] and not gaps
        assert frames[-1].time == pytest.approx(149 / FPS)

    def test_damage_is_a_gap(self, tmp_path):
        path = spoil(record(tmp_path / "a.mkv", range(100)), range(25, 75))
        frames, gaps, error = read_pipe(path)
        assert gaps == [pytest.approx((1, 3, MISSING))] and not error
        assert numbers(frames) == [*range(25), *range(75, 100)]

    @pytest.mark.parametrize(("height", "shape"), [(64, (32, 96, 3)), (48, (48, 192, 3))])
    def test_a_change_of_size_is_named(self, tmp_path, clip, capsys, height, shape):
        other = record(
            tmp_path / "b.ts", range(50), first=50, picture=lambda n: painted.paint(n, height, 16)
        )
        frames, gaps, error = read_pipe(joined(tmp_path / "all.ts", clip, other))
        assert f"changed from 96x32 to 192x{height}." in capsys.readouterr().err
        assert numbers(frames) == list(range(100)) and not gaps and not error
        assert frames[-1].rgb.shape == shape

    @pytest.mark.parametrize("name", ["a.ts", "a.flv", "a.nut", "a.h264", "a.mkv", "a.mp4"])
    def test_an_end_in_mid_frame_is_named_after_the_frames_before_it(self, tmp_path, name):
        def noisy(number):
            frame = painted.paint(number)
            frame[:16] = np.random.default_rng(number).integers(256, size=frame[:16].shape)
            return frame

        muxer = {"movflags": "frag_every_frame+empty_moov"} if name == "a.mp4" else None
        path = record(tmp_path / name, range(50), picture=noisy, muxer=muxer)
        with av.open(path) as container:
            packet = list(container.demux())[40]
        path.write_bytes(path.read_bytes()[: packet.pos + packet.size // 2])
        frames, _, error = read_pipe(path)
        assert numbers(frames) == list(range(40))
        # FFmpeg keeps Matroska's broken frame to itself.
        cause = "is cut short" if name == "a.mkv" else "ends in the middle of a frame"
        assert str(error).startswith(f"Reading the pipe stopped at 1.60 s: it {cause}")

    def test_a_stall_is_named_and_waited_out(self, tmp_path, capsys):
        data = record(tmp_path / "a.mkv", range(100)).read_bytes()
        with piped(data[:-500], data[-500:], pause=0.5) as pipe:
            frames, gaps, error = read(pipe, timeout=0.1)
        assert "No frame has come from the pipe for 0.1 s" in capsys.readouterr().err
        assert numbers(frames) == list(range(100)) and not gaps and not error

    @pytest.mark.parametrize("data", [b"", b"not a video" * 1000])
    def test_what_is_no_video_is_refused(self, data):
        with piped(data) as pipe:
            assert str(read(pipe)[2]).startswith("Cannot open the pipe: ")


class TestCameras:
    @each_scheme
    def test_a_lost_camera_is_dialled_again_ever_more_slowly(self, scheme, clip, capsys):
        with Camera(scheme, Take(clip), None, None, Take(clip)) as camera:
            frames, gaps, error = read(camera.url, retry=0.6)
        assert numbers(frames) == 2 * list(range(50))
        assert (np.diff(camera.calls[:4]) >= [0.05, 0.1, 0.2]).all()
        assert [gap.cause for gap in gaps] == [LOST, LOST]
        assert gaps[0].start == pytest.approx(2) and gaps[0].end == frames[50].time > 2.3
        assert str(error) == f"{camera.host}/... did not come back within 0.6 s."
        said = capsys.readouterr().err
        assert re.search(r"Lost .* at 2.0 s: the (stream ended|connection was closed)\. Try", said)
        assert "Trying again in 0.2 s." in said and PASSWORD not in said

    @each_scheme
    def test_a_stall_ends_the_connection(self, scheme, clip, capsys):
        with Camera(scheme, Take(clip, stall=True)) as camera:
            frames, (gap,), _ = read(camera.url, timeout=0.4)
        assert numbers(frames)[:48] == list(range(48)) and gap.cause == LOST
        assert "nothing came for 0.4 s" in capsys.readouterr().err

    def test_mjpeg_is_timed_by_its_arrival(self, tmp_path):
        path = record(tmp_path / "a.mjpeg", range(20), codec="mjpeg", pixels="yuvj420p")
        with Camera("http", Take(path, speed=0.45)) as camera:
            frames, _, _ = read(camera.url)
        assert numbers(frames)[-1] == 19
        assert frames[-1].time > 1  # FFmpeg's own stamps end at 0.76.

    def test_a_file_on_a_server_is_read_whole_and_once(self, clip):
        with Camera("http", Take(clip, sized=True)) as camera:
            frames, gaps, error = read(camera.url, retry=5)
        assert numbers(frames) == list(range(50)) and not gaps and not error

    @pytest.mark.parametrize(("far", "resumed"), [(60, range(26, 250)), (0.5, range(50, 250, 25))])
    def test_a_reader_that_is_behind_skips_ahead(self, tmp_path, monkeypatch, far, resumed):
        """Far behind, it resumes at a keyframe."""
        monkeypatch.setattr(decoding, "BEHIND", 0.4)
        monkeypatch.setattr(decoding, "FAR_BEHIND", far)
        with Camera("http", Take(record(tmp_path / "a.ts", range(250)))) as camera:
            frames, gaps, _ = read(camera.url, each=lambda i: time.sleep(1.2 * (i[1] == 0.8)))
        assert [gap.cause for gap in gaps] == [DROPPED, LOST]
        assert round(gaps[0].end * FPS) in resumed and gaps[0].end - gaps[0].start > 0.7
        assert numbers(frames) == [round(frame.time * FPS) for frame in frames]
        assert numbers(frames)[-1] == 249

    def test_many_seconds_sent_at_once_are_not_lag(self, tmp_path, monkeypatch):
        monkeypatch.setattr(decoding, "BEHIND", 0.4)
        with Camera("http", Take(record(tmp_path / "a.ts", range(250)))) as camera:
            frames, _, _ = read(camera.url, 5, each=lambda _: time.sleep(0.02))
        assert numbers(frames) == list(range(0, 250, 5))

    def test_packets_that_nobody_takes_do_not_pile_up(self, tmp_path, monkeypatch):
        monkeypatch.setattr(connection, "_MOST_WAITING", 50_000)
        with Camera("http", Take(record(tmp_path / "a.ts", range(250)))) as camera:
            link = connection.Connection(Source.of(camera.url), 5, lambda: False)
            time.sleep(0.5)
            assert 0 < len(list(link.arrivals())) < 100

    def test_stop_ends_the_wait_for_a_lost_camera(self, clip):
        with Camera("http", Take(clip)) as camera:
            stream = Stream(Source.of(camera.url), FPS)
            for item in stream:
                if isinstance(item, Gap):
                    stream.stop()
        assert item.cause == LOST and item.end >= item.start

    def test_a_device_is_live_and_opened_through_video4linux(self, clip, tmp_path, monkeypatch):
        opened, real = [], av.open

        def open_device(address, *_, format, **__):
            opened.append((address, format))
            return real(clip)

        monkeypatch.setattr(av, "open", open_device)
        monkeypatch.setattr("pathlib.Path.exists", lambda _: True)
        monkeypatch.setattr("pathlib.Path.is_char_device", lambda _: True)
        frames, (gap,), _ = read(2)
        assert opened == [("/dev/video2", "v4l2")] and len(frames) == 50 and gap.cause == LOST


class TestPasswords:
    @pytest.mark.parametrize(
        ("typed", "shown"),
        [
            ("rtsp://cam", "rtsp://cam"),
            ("rtsp://admin:PW@cam:554", "rtsp://cam:554"),
            ("rtsp://admin:PW@PW/PW#PW@10.0.0.2:554/a", "rtsp://10.0.0.2:554/..."),
            ("http://[fe80::1]:80/a?password=PW", "http://[fe80::1]:80/..."),
            ("http://cam?pwd=PW@PW", "http:///..."),
            ("rtsp://cam/user=admin&password=PW@PW&channel=1", "rtsp:///..."),
            ("rtsp://admin:PW/stream", "rtsp:///..."),
            ("admin:PW@cam/stream", "cam/..."),
            ("rtsp:/admin:PW@cam", "cam"),
            ("cam/video.cgi?pwd=PW", "cam/..."),
            ("clips/a@2x.mp4", "clips/a@2x.mp4"),
        ],
    )
    def test_a_name_holds_none(self, typed, shown):
        assert redacted(typed) == shown

    @each_scheme
    @pytest.mark.parametrize("fault", ["password", "closed", "silent", "unavailable"])
    def test_a_failure_names_its_cause_and_no_password(self, scheme, fault, capfd, caplog):
        caplog.set_level(1, "libav")
        av.logging.set_level(av.logging.TRACE)
        with Camera(scheme) as camera, socket.socket() as own:
            own.bind(("127.0.0.1", 0))
            if fault == "silent":
                own.listen()
            url = camera.url.replace("admin:", "guest:" if fault == "password" else "admin:")
            if fault in ("closed", "silent"):
                url = url.replace(f":{camera.server_address[1]}", f":{own.getsockname()[1]}")
            source = Source.of(url)
            with pytest.raises(UserError) as caught:
                list(Stream(source, FPS, timeout=0.3))
        causes = {"password": "401", "closed": "refused", "silent": "nothing came for 0.3 s"}
        assert causes.get(fault, "5XX") in str(caught.value)
        error = caught.value.with_traceback(caught.tb.tb_next)  # Without this test's own variables.
        trace = traceback.TracebackException.from_exception(error, capture_locals=True)
        assert error.__context__ is None
        assert PASSWORD not in "".join([*trace.format(), *capfd.readouterr(), caplog.text])
