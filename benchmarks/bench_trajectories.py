"""Dense trajectories beside the original recipe: Farnebäck flow, tracked with vectorised NumPy.

Both decode the same frames, and use the same sizes, sampling grid and pruning.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.footage import ROOM
from benchmarks.harness import Row, race, sized
from viewaug.methods.rgbd.descriptor import steps_at
from viewaug.methods.rgbd.flow import farneback, pyramid
from viewaug.methods.rgbd.settings import TrajectorySettings
from viewaug.methods.rgbd.trajectories import video_trajectories
from viewaug.synthetic.studio import Session, film
from viewaug.video.decode import iter_frames, probe
from viewaug.video.encode import write_video


def with_numpy(frames: Iterable[np.ndarray], steps: int, short_side: int) -> np.ndarray:
    """Grey frames -> (N, 2 * steps) descriptors."""
    live: dict[int, tuple[np.ndarray, np.ndarray]] = {}
    found = [np.empty((0, 2 * steps), np.float32)]
    for before, after in pairwise(pyramid(frame, short_side) for frame in frames):
        for scale, (image, flow) in enumerate(zip(before, farneback(before, after), strict=True)):
            none = np.empty((0, steps + 1, 2), np.float32), np.empty(0, int)
            paths, ages = _advance(*_refill(*live.get(scale, none), image), flow)
            found.append(_describe(paths[ages == steps] * (len(before[0]) / len(image))))
            live[scale] = paths[ages < steps], ages[ages < steps]
    return np.concatenate(found)


def _refill(paths: np.ndarray, ages: np.ndarray, image: np.ndarray) -> tuple[np.ndarray, ...]:
    response = cv2.cornerMinEigenVal(image, 3)
    taken = np.zeros(np.array(image.shape) // 5 + 1, bool)
    x, y = (paths[np.arange(len(ages)), ages] // 5).astype(int).T
    taken[y, x] = True
    rows, columns = np.array(image.shape) // 5
    textured = response[2::5, 2::5][:rows, :columns] > 0.001 * response.max()
    starts = np.argwhere(textured & ~taken[:-1, :-1])[:, ::-1] * 5 + 2
    new = np.zeros((len(starts), *paths.shape[1:]), np.float32)
    new[:, 0] = starts
    return np.concatenate([paths, new]), np.concatenate([ages, np.zeros(len(new), int)])


def _advance(paths: np.ndarray, ages: np.ndarray, flow: np.ndarray) -> tuple[np.ndarray, ...]:
    every = np.arange(len(ages))
    points = paths[every, ages]
    x, y = (points + 0.5).astype(int).T
    paths[every, ages + 1] = points = points + flow[y, x]
    inside = ((points >= 0) & (points <= np.array(flow.shape[1::-1]) - 1)).all(axis=1)
    return paths[inside], ages[inside] + 1


def _describe(paths: np.ndarray) -> np.ndarray:
    spread = paths.std(axis=1).max(axis=1)
    moves = np.diff(paths[(spread >= 3**0.5) & (spread <= 50)], axis=1)
    lengths = np.linalg.norm(moves, axis=-1)
    smooth = lengths.max(axis=1) <= np.maximum(20, 0.7 * lengths.sum(axis=1))
    shapes = moves[smooth] / lengths[smooth].sum(axis=1)[:, None, None]
    return shapes.reshape(len(shapes), 2 * moves.shape[1])


def compare(name: str, video: Path, start: float, end: float, short_side: int) -> Row:
    settings, counts = TrajectorySettings(short_side, limit=10**9), {}

    def ours() -> None:
        counts["ours"] = len(video_trajectories(video, start, end, settings))

    def peer() -> None:
        frames = iter_frames(video, start, end, short_side=short_side)
        grey = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)
        counts["peer"] = len(with_numpy(grey, steps_at(probe(video).fps), short_side))

    seconds = race({"ours": ours, "peer": peer}, rounds=sized(3, 1))
    return Row(
        f"Dense trajectories: {name}, at {short_side} pixels",
        seconds["ours"],
        "Farnebäck and NumPy",
        seconds["peer"],
        note=f"{counts['ours']:,} trajectories against {counts['peer']:,}",
    )


def rows(data: Path | None) -> Iterator[Row]:
    if data is None:
        with TemporaryDirectory() as folder:
            video = Path(folder) / "rendered.mp4"
            write_video(video, next(film(Session(1, 1, 1), 480, 25, seed=0))[1], 25)
            for short_side in (240, 480):
                yield compare("2 s of a rendered person", video, 0, 2, short_side)
        return
    for short_side in (240, 480):
        yield compare("1.5 s of a signed word", data / "people/walk.mkv", 0, 1.5, short_side)
    yield compare("10 s of a room", data / ROOM, 4, 14, 240)
