"""`viewaug predict` on long recordings, and the command's start-up."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np

from benchmarks import harness
from benchmarks.commands import python, viewaug
from benchmarks.harness import Row, race, sized
from viewaug.runs.folder import DECODING, write_json
from viewaug.video.decode import iter_frames

FPS, LOOP_SECONDS = 30, 10
UNTRAINED_XS = [
    *("model=x3d_xs", "model.weights=null", "recipe=baseline", "trainer.max_epochs=0"),
    *("data.subjects=2", "data.takes=1", "data.other_takes=0", "logger=none"),
]


def rows(data: Path | None) -> Iterator[Row]:
    seconds = race({"help": lambda: viewaug("--help"), "python": lambda: python("-c", "")})
    yield Row("viewaug --help", seconds["help"], "an empty Python process", seconds["python"])

    with TemporaryDirectory() as name:
        folder = Path(name)
        viewaug("train", *UNTRAINED_XS, f"hydra.run.dir={folder / 'run'}")
        loop = _encode_loop(folder / "loop.mp4", data)
        short, run = _repeat(loop, 1), folder / "run"
        ours = partial(viewaug, "predict", run)
        peer = partial(python, "-m", "benchmarks.pytorchvideo_loop")
        ours(loop)  # A run's first prediction learns, once, whether its clips showed people.
        pairs = [(ours(short).seconds, peer(short).seconds) for _ in range(sized(3, 1))]
        own, theirs = np.median(pairs, axis=0)
        yield _row(1, own, theirs)
        if not harness.quick:
            long, longest = _repeat(loop, 5), _repeat(loop, 20)
            cost = ours(long)
            yield _row(5, cost.seconds, peer(long).seconds)
            work = "predict's peak memory, 20 min"
            yield Row(work, ours(longest).megabytes, "5 min", cost.megabytes, "MB", "1x is flat")
        if data:
            _expect_people(run)
            yield _row(1, ours(short).seconds, theirs, ", while DETR watches for an empty scene")


def _row(minutes: int, ours: float, peer: float, more: str = "") -> Row:
    work = f"predict, {minutes} min of 640x480 at {FPS} fps, X3D-XS{more}"
    return Row(
        work, ours, "a pytorchvideo loop", peer, note=f"{60 * minutes / ours:.0f}x real time"
    )


def _expect_people(run: Path) -> None:
    """As does any run that was trained on whole frames of people."""
    profile = json.loads((run / DECODING).read_bytes())
    profile["signs"]["people"] = True
    write_json(run / DECODING, profile)


def _encode_loop(path: Path, data: Path | None) -> Path:
    """Real footage if there is some, else a drifting texture, with a key frame every 2 s."""
    if data:
        frames = list(iter_frames(data / "people" / "walk.mkv"))
    else:
        texture = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
        frames = [np.roll(texture.repeat(8, 0).repeat(8, 1), shift, 1) for shift in range(60)]
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", FPS, width=640, height=480, options={"g": "60"})
        for number in range(FPS * LOOP_SECONDS):
            frame = av.VideoFrame.from_ndarray(frames[number % len(frames)], "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _repeat(loop: Path, minutes: int) -> Path:
    """Copy the packets over and over, which is far quicker than encoding."""
    path = loop.with_stem(str(minutes))
    with av.open(path, "w") as output:
        for number in range(60 * minutes // LOOP_SECONDS):
            with av.open(loop) as source:
                if not output.streams:
                    stream = output.add_stream_from_template(source.streams.video[0])
                for packet in source.demux(video=0):
                    if packet.dts is not None:
                        shift = int(number * LOOP_SECONDS / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        output.mux(packet)
    return path
