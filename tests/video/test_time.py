"""Time is the one that a player shows."""

from bisect import bisect_right

import av
import pytest

import viewaug
from tests.video import painted
from tests.video.recorded import B_FRAMES, NO_B_FRAMES, joined, number_at, numbers, record, remux
from viewaug.video import container as video_files
from viewaug.video import demuxer, scans
from viewaug.video.decode import known_losses, probe
from viewaug.video.frame_clock import FrameClock
from viewaug.video.losses import LATE, MISSING
from viewaug.video.packets import PacketTable

ALL = list(range(300))
MPEG2 = {"codec": "mpeg2video", "options": {"bf": "2", "g": "12"}}
CODINGS = {"plain": {"options": NO_B_FRAMES}, "b_frames": {"options": B_FRAMES}, "mpeg2": MPEG2}


def assert_plays(path, expected):
    """In order, and at every seek."""
    assert probe(path).fps == pytest.approx(25)
    assert probe(path).duration == pytest.approx(len(expected) / 25, abs=0.002)
    assert numbers(path) == expected
    for number in (*range(0, len(expected), 41), 125, len(expected) - 1):
        assert number_at(path, number / 25) == expected[number]


def spans(path):
    return [(round(a, 2), round(b, 2), cause) for a, b, cause in known_losses(path)]


@pytest.mark.parametrize("coding", CODINGS)
@pytest.mark.parametrize(("cut", "resumes"), [(75, 0), (200, 200 + 25 * 3600), (150, 140)])
def test_a_clock_that_restarts_or_jumps_runs_on(tmp_path, coding, cut, resumes):
    form = CODINGS[coding]
    before = record(tmp_path / "a.ts", range(10, 10 + cut), **form)
    after = record(tmp_path / "b.ts", range(10 + resumes, 310 + resumes - cut), first=cut, **form)
    path = joined(tmp_path / "camera.ts", before, after)
    assert_plays(path, ALL)
    assert painted.number_in(viewaug.read_video(path, 9, 10)[0].numpy()) == 225
    assert known_losses(path) == ()


@pytest.mark.parametrize(("name", "form"), [("a.vob", MPEG2), ("a.mkv", {})])
def test_recordings_joined_end_to_end_play_one_after_the_other(tmp_path, name, form):
    parts = [record(tmp_path / f"{n}{name}", range(10, 160), first=n, **form) for n in (0, 150)]
    assert_plays(joined(tmp_path / name, *parts), ALL)


@pytest.mark.parametrize("coding", CODINGS)
def test_packets_with_no_timestamp_are_counted(tmp_path, coding):
    path = record(tmp_path / "ps.mp4", format="mpeg", **CODINGS[coding])
    with av.open(path) as container:
        untimed = sum(packet.pts is None for packet in container.demux())
    assert untimed > 200 or coding == "mpeg2"
    assert_plays(path, ALL)


@pytest.mark.parametrize("name", ["a.ts", "a.mpg", "a.h264"])
def test_a_stream_without_an_index_is_not_read_again_to_seek(tmp_path, monkeypatch, name):
    path = record(tmp_path / name, range(1500), options=B_FRAMES)
    probe(path)
    read, demux = [], demuxer.demux
    monkeypatch.setattr(demuxer, "demux", lambda *a: (read.append(p) or p for p in demux(*a)))
    monkeypatch.setattr(PacketTable, "scan", None)
    assert number_at(path, 56) == 1400
    assert len(read) < 300


def test_a_long_stream_is_read_through_once_for_all_commands(tmp_path, monkeypatch):
    def in_a_new_process(time):
        video_files._measured.cache_clear()
        return number_at(path, time)

    monkeypatch.setenv("VIEWAUG_CACHE", str(tmp_path))
    monkeypatch.setattr(scans, "_WORTH_KEEPING", 100)
    parts = [record(tmp_path / f"{n}.ts", range(75), first=75 * n) for n in (0, 1)]
    path = joined(tmp_path / "a.ts", *parts)
    assert in_a_new_process(5) == 125
    (stored,) = tmp_path.glob("packets/*")
    stored.write_bytes(stored.read_bytes()[:500])
    assert in_a_new_process(5) == 125
    with monkeypatch.context() as patch:
        patch.setattr(PacketTable, "scan", None)
        assert in_a_new_process(4) == 100
    joined(path, *parts[::-1], parts[1])
    assert in_a_new_process(8) == 125


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.flv"])
def test_an_even_file_with_an_index_is_not_read_through(tmp_path, monkeypatch, name):
    monkeypatch.setattr(PacketTable, "scan", None)
    assert_plays(record(tmp_path / name, options=B_FRAMES, sound=0 if "avi" in name else 12), ALL)


@pytest.mark.parametrize("name", ["nonkey.mp4", "nonkey.mkv", "nonkey.ts"])
def test_a_file_that_starts_before_its_first_keyframe(tmp_path, name):
    def from_the_tenth(number, packet):
        packet.pts = packet.dts = packet.pts - 10 * packet.duration
        return packet if number >= 10 else None

    path = remux(record(tmp_path / "whole.mp4"), tmp_path / name, from_the_tenth)
    assert_plays(path, [25] * 15 + ALL[25:])
    assert number_at(path, 5) == 135
    assert spans(path) == [(0, 0.6, LATE)]


@pytest.mark.parametrize("name", ["late.mp4", "late.mkv", "late.ts"])
def test_sound_that_starts_first_starts_the_clock(tmp_path, name):
    path = record(tmp_path / name, range(50, 300), first=50, sound=12)
    # The sound's encoder puts 0.128 s before it, which only some containers take out again.
    assert 122 <= number_at(path, 5) <= 125
    ((start, end, cause),) = spans(path)
    assert (start, cause) == (0, LATE) and 2 <= end <= 2.13


@pytest.mark.parametrize("options", [NO_B_FRAMES, B_FRAMES])
@pytest.mark.parametrize("name", ["motion.mp4", "motion.mkv", "motion.ts", "copy.mkv"])
def test_a_burst_in_a_slow_recording_keeps_its_frames(tmp_path, name, options):
    ticks = [*range(0, 500, 50), *range(500, 550), *range(550, 1501, 50)]
    path = record(tmp_path / name.replace("copy.mkv", "a.mp4"), ticks, options=options)
    if name == "copy.mkv":  # It states the average rate.
        path = remux(path, tmp_path / name, lambda _, packet: packet)
    assert numbers(path, 20, 22) == list(range(10, 60))
    assert (number_at(path, 5), number_at(path, 59)) == (2, 78)
    assert probe(path).duration == pytest.approx(60.04)
    assert known_losses(path) == ()


@pytest.mark.parametrize(
    "form",
    [
        {"options": NO_B_FRAMES},
        {"options": {"x264-params": "keyint=25:bframes=1:b-adapt=0:scenecut=0"}},
        {"options": B_FRAMES},
        {"options": B_FRAMES, "sound": 12},
        {"codec": "mpeg4", "options": {"bf": "2"}},
        {"codec": "mjpeg", "pixels": "yuvj420p"},
    ],
)
def test_an_avi_whose_rate_varies_shows_each_frame_from_its_own_time(tmp_path, form):
    ticks = [*range(100), *range(100, 160, 3), *range(160, 200), *range(204, 300)]
    path = record(tmp_path / "a.avi", ticks, **form)
    assert_plays(path, [bisect_right(ticks, tick) - 1 for tick in range(300)])
    assert FrameClock.of(path).times * 25 == pytest.approx(ticks)
    assert known_losses(path) == ()


def test_a_time_lapse_keeps_its_rate_and_loses_nothing(tmp_path):
    path = record(tmp_path / "lapse.mp4", range(0, 15000, 500))
    assert sorted(set(numbers(path))) == list(range(30))
    assert probe(path).fps < 0.06 and known_losses(path) == ()


@pytest.mark.parametrize("options", [NO_B_FRAMES, B_FRAMES])
@pytest.mark.parametrize(
    ("name", "seconds", "sound"),
    [("a.mp4", 3600, 0), ("a.mkv", 3600, 0), ("a.mkv", 2, 0), ("a.ts", 4, 0), ("a.ts", 20, 32)],
)
def test_a_gap_that_players_sit_through_is_time_lost(tmp_path, name, seconds, sound, options):
    ticks = [*range(110), *range(110 + 25 * seconds, 300 + 25 * seconds)]
    path = record(tmp_path / name, ticks, options=options, sound=sound)
    info = probe(path)
    assert (info.fps, info.duration) == (25, pytest.approx(12 + seconds, abs=0.002))
    assert [number_at(path, t) for t in (4, 5, seconds + 5)] == [100, 109, 125]
    assert info.losses[-1].cause == MISSING
    assert info.losses[-1][:2] == pytest.approx((4.4, 4.4 + seconds), abs=0.002)


@pytest.mark.parametrize("lengths", [(75, 100), (75, 75, 75), (100, 50)])
@pytest.mark.parametrize("extras", [{}, {"options": B_FRAMES, "sound": 2}], ids=["plain", "sound"])
def test_flv_files_that_were_joined_are_read_to_the_end(tmp_path, lengths, extras):
    parts = [
        record(tmp_path / f"{n}.flv", range(length), first=sum(lengths[:n]), **extras)
        for n, length in enumerate(lengths)
    ]
    assert_plays(joined(tmp_path / "a.flv", *parts), list(range(sum(lengths))))
