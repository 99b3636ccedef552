"""The built-in data: rendered on first use, then read like any other videos."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from filelock import FileLock
from joblib import cpu_count

from viewaug.data.clip import Clip, Intrinsics
from viewaug.errors import UserError
from viewaug.files import digest
from viewaug.synthetic.actions import ACTIONS
from viewaug.synthetic.camera import pinhole
from viewaug.synthetic.studio import CAMERAS, FOV, VERSION, Session, film
from viewaug.terminal import progress
from viewaug.video.encode import write_depth_video, write_video

_RANGES = {
    "subjects": (1, 1000),
    "takes": (1, 100),
    "other_takes": (0, 100),
    "size": (16, 1024),
    "fps": (1, 120),
    "seed": (0, 2**32 - 1),
}


def read_synthetic(
    root: Path,
    subjects: int = 20,
    takes: int = 6,
    other_takes: int = 1,
    size: int = 72,
    fps: int = 12,
    seed: int = 0,
) -> list[Clip]:
    """Each subject performs each action `takes` times for camera 1, `other_takes` for the rest."""
    _check(subjects=subjects, takes=takes, other_takes=other_takes, size=size, fps=fps, seed=seed)
    # A session does not depend on how many others there are, so sets of any extent share files.
    folder = Path(root) / f"{size}px-{digest(VERSION, size, fps, seed)[:8]}"
    sessions = [
        Session(subject, camera, take)
        for camera in CAMERAS
        for subject in range(1, subjects + 1)
        for take in range(1, (takes if camera == 1 else other_takes) + 1)
    ]
    if _unfilmed(folder, sessions):
        _film_all(folder, sessions, size, fps, seed)

    (fx, _, cx), (_, fy, cy), _ = pinhole(size, FOV).tolist()
    return [
        Clip(
            video,
            label=action,
            view=str(session.camera),
            subject=str(session.subject),
            depth=depth,
            depth_registered=True,
            intrinsics=Intrinsics(fx, fy, cx, cy),
        )
        for session in sessions
        for action in ACTIONS
        for video, depth in [_paths(folder, session, action)]
    ]


def _check(**options: int) -> None:
    for name, value in options.items():
        low, high = _RANGES[name]
        if not isinstance(value, int) or not low <= value <= high:
            raise UserError(f"data.{name} is {value!r}. Give a whole number from {low} to {high}.")


def _paths(folder: Path, session: Session, action: str) -> tuple[Path, Path]:
    stem = f"{action}_s{session.subject:02}_t{session.take}_cam{session.camera}"
    return folder / f"{stem}.mp4", folder / f"{stem}_depth.mkv"


def _unfilmed(folder: Path, sessions: list[Session]) -> list[Session]:
    return [
        session
        for session in sessions
        if not all(path.exists() for action in ACTIONS for path in _paths(folder, session, action))
    ]


def _film_all(folder: Path, sessions: list[Session], size: int, fps: int, seed: int) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"), ThreadPoolExecutor(cpu_count()) as pool:
            missing = _unfilmed(folder, sessions)  # Another job may have held the lock first.
            done = pool.map(partial(_film, folder, size=size, fps=fps, seed=seed), missing)
            try:
                for _ in progress(done, "Rendering the built-in data", len(missing)):
                    pass
            finally:
                pool.shutdown(cancel_futures=True)
    except OSError as error:
        raise UserError(
            f"Cannot write the built-in data to {folder}: {error.strerror}. "
            "Set data.root or cache_dir to a folder that you can write to."
        ) from error


def _film(folder: Path, session: Session, size: int, fps: int, seed: int) -> None:
    for action, images, metres in film(session, size, fps, seed):
        video, depth = _paths(folder, session, action)
        write_video(video, images, fps)
        write_depth_video(depth, np.rint(1000 * metres).astype(np.uint16), fps)
