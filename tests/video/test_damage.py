"""What FFmpeg reads past is read, and what was lost is said."""

import io

import av
import pytest
from PIL import Image

import viewaug
from tests.video import painted
from tests.video.recorded import B_FRAMES, number_at, numbers, record, spoil
from viewaug.errors import UserError
from viewaug.video.decode import known_losses, probe
from viewaug.video.losses import CUT, DAMAGED, MISSING, Loss, unfrozen


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("name", ["bad.mp4", "bad.mkv"])
@pytest.mark.parametrize("bad", [124, 298])
def test_one_bad_packet_costs_one_frame(tmp_path, name, bad, threaded):
    path = spoil(record(tmp_path / name), [bad])
    found = numbers(path, threaded=threaded)
    assert len(found) == 300 and found[: bad + 1] == [*range(bad), bad - 1]
    assert found[125:298] == list(range(125, 298))
    (loss,) = known_losses(path)
    assert loss == (pytest.approx(bad / 25), pytest.approx((bad + 1) / 25), DAMAGED)
    assert not loss.frozen


def test_reading_says_what_was_lost_and_nothing_else(tmp_path, capsys):
    assert len(viewaug.read_video(record(tmp_path / "a.mp4"))) == 300
    assert not capsys.readouterr().err
    assert len(viewaug.read_video(spoil(tmp_path / "a.mp4", [124]))) == 300
    said = capsys.readouterr().err
    assert "a.mp4" in said and "frames are damaged (4.96 s to 5.00 s)" in said


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize(("first", "last"), [(0, 50), (100, 200), (200, 300)])
def test_a_run_of_bad_packets_is_a_frozen_stretch(tmp_path, first, last, threaded):
    path = spoil(record(tmp_path / "a.mp4", options=B_FRAMES), range(first, last))
    middle = (first + last) // 2
    assert numbers(path, numbers=[middle], threaded=threaded) == [first - 1 if first else last]
    (loss,) = known_losses(path)
    assert loss.frozen and loss[:2] == pytest.approx((first / 25, last / 25))
    assert probe(path).duration == pytest.approx(12)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts", "a.avi"])
def test_bytes_that_the_demuxer_skips_are_a_frozen_stretch(tmp_path, name):
    path = record(tmp_path / name, muxer={"cluster_time_limit": "900"} if "mkv" in name else {})
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux()]
    data = bytearray(path.read_bytes())
    data[places[110] : places[190]] = bytes(places[190] - places[110])
    path.write_bytes(data)
    found = numbers(path)
    assert found[:105] == list(range(105)) and found[225:] == list(range(225, 300))
    (loss,) = known_losses(path)
    assert 4.2 <= loss.start <= 4.45 and 7.55 <= loss.end <= 9


def test_a_last_fragment_cut_off_by_a_power_loss(tmp_path, capsys):
    muxer = {"movflags": "frag_keyframe+empty_moov"}
    path = record(tmp_path / "power.mp4", options=B_FRAMES, muxer=muxer)
    with av.open(path) as container:
        cut = list(container.demux())[231].pos + 1
    path.write_bytes(path.read_bytes()[:cut])
    assert probe(path).duration == pytest.approx(9.28)
    assert numbers(path, threaded=True) == numbers(path) == [*range(230), 229, 231]
    assert len(viewaug.read_video(path)) == 232
    assert "the file is cut short" in capsys.readouterr().err


@pytest.mark.parametrize("flags", ["frag_keyframe+empty_moov", "dash"])
def test_a_power_loss_may_cut_a_fragment_anywhere_in_its_header(tmp_path, flags):
    whole = record(tmp_path / "whole.mp4", range(75), muxer={"movflags": flags})
    assert not probe(whole).losses
    data = whole.read_bytes()
    for cut in range(data.rindex(b"moof") - 30 * (flags == "dash") + 4, data.rindex(b"mdat"), 11):
        (path := tmp_path / f"cut, at {cut}.mp4").write_bytes(data[:cut])
        assert numbers(path, 1.8) == [*range(45, 50)]
        assert [loss.cause for loss in probe(path).losses] == [CUT]


@pytest.mark.parametrize("name", ["web.mp4", "a.mkv", "a.avi", "a.flv"])
def test_a_cut_file_is_read_as_far_as_it_goes(tmp_path, name):
    path = record(tmp_path / name, muxer={"movflags": "faststart"} if "mp4" in name else {})
    with av.open(path) as container:
        cut = list(container.demux())[200].pos
    path.write_bytes(path.read_bytes()[:cut])
    assert numbers(path) == list(range(200))
    assert probe(path).losses == ((pytest.approx(8), pytest.approx(12, abs=0.05), CUT),)


@pytest.mark.parametrize("sound", [None, 12])
def test_a_wmv_is_cut_short_once_it_has_lost_more_than_its_index(tmp_path, sound):
    data = record(tmp_path / "whole.wmv", codec="wmv2", sound=sound).read_bytes()
    (tmp_path / "unindexed.wmv").write_bytes(data[:-100])
    assert probe(tmp_path / "whole.wmv").losses == probe(tmp_path / "unindexed.wmv").losses == ()
    (path := tmp_path / "cut.wmv").write_bytes(data[: len(data) // 2])
    left = len(numbers(path)) / 25
    assert 4 < left < 8
    assert probe(path).losses == ((pytest.approx(left), pytest.approx(12, abs=0.05), CUT),)


@pytest.mark.parametrize("name", ["a.ts", "a.m2ts"])
def test_a_transport_stream_that_ends_inside_a_packet_is_cut_short(tmp_path, name):
    data = record(tmp_path / name).read_bytes()
    middle = len(data) // (2 * 188 * 192) * 188 * 192
    for kept in (data, data[:middle], data[50:], data + bytes(100)):
        (path := tmp_path / f"{len(kept)}{name}").write_bytes(kept)
        assert CUT not in [loss.cause for loss in probe(path).losses]
    for spare in (1, 4, 100, 187):
        (path := tmp_path / f"{spare}{name}").write_bytes(data[: middle + spare])
        (loss,) = probe(path).losses
        assert (loss.start, loss.cause, loss.frozen) == (probe(path).duration, CUT, False)


class Pipe(io.BytesIO):
    def seekable(self):
        return False


@pytest.mark.parametrize("container", ["avi", "matroska", "flv", "nut"])
def test_a_file_written_to_a_pipe_has_lost_nothing(tmp_path, container):
    path = tmp_path / "piped"
    path.write_bytes(record(Pipe(), format=container).getvalue())
    assert numbers(path) == list(range(300))
    assert (number_at(path, 9), known_losses(path)) == (225, ())


def test_a_wmv_written_to_a_pipe_is_not_cut_short(tmp_path):
    (path := tmp_path / "a.wmv").write_bytes(record(Pipe(), codec="wmv2", format="asf").getvalue())
    assert probe(path).losses == ()


def test_frames_of_a_folder_that_cannot_be_read_are_lost(tmp_path):
    for number in range(40):
        Image.fromarray(painted.paint(number)).save(tmp_path / f"{number}.jpg")
    for number in (0, *range(10, 20)):
        (tmp_path / f"{number}.jpg").write_bytes(b"")
    (tmp_path / "39.jpg").write_bytes((tmp_path / "39.jpg").read_bytes()[:-100])
    Image.fromarray(painted.paint(30, 64)).save(tmp_path / "30.jpg")
    expected = [1, *range(1, 10), *[9] * 10, *range(20, 30), 29, *range(31, 39), 38]
    assert numbers(tmp_path, fps=10) == expected
    assert [loss[:2] for loss in known_losses(tmp_path, 10)] == [
        (0, 0.1),
        (1, 2),
        (3, 3.1),
        (3.9, 4),
    ]


def test_a_folder_with_no_sound_frame_is_refused(tmp_path):
    (tmp_path / "1.png").write_bytes(b"not an image")
    with pytest.raises(UserError, match=r"1\.png"):
        probe(tmp_path)


def test_only_frozen_stretches_are_taken_out():
    losses = [
        Loss(0, 1, MISSING),
        Loss(3, 3.1, DAMAGED),
        Loss(5, 5.3, DAMAGED),
        Loss(5.3, 6, MISSING),
    ]
    assert unfrozen(losses, 0, 10) == [(1, 5), (6, 10)]
    assert unfrozen(losses, 2, 4) == [(2, 4)]
    assert unfrozen(losses, 4, 5.5) == [(4, 5)]
    assert unfrozen(losses, 5.2, 5.8) == []
