"""Northwestern-UCLA's Kinect skeletons, as one .npz archive. A clip's `video` is ARCHIVE/KEY."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from viewaug.data.clip import Clip
from viewaug.data.readers.listing import number, report_left_out
from viewaug.data.readers.nucla import ACTIONS
from viewaug.data.survey.verify import BadRows
from viewaug.errors import UserError
from viewaug.synthetic.nucla import KEY, in_order

FPS = 30.0
"""A Kinect's nominal rate. The archive states none."""


def read_nucla_skeletons(root: Path) -> list[Clip]:
    """The keys are like a01_s01_e00_v01, and the values (frames, 20, 3) in metres, with y up."""
    clips, faults, unknown = [], [], []
    with open_archive(root) as archive:
        for key in sorted(archive):
            if not (name := KEY.fullmatch(key)) or int(name["action"]) not in ACTIONS:
                unknown.append(key)
                continue
            try:
                _checked(archive, root / key)
            except UserError as fault:
                faults.append(str(fault))
                continue
            label = ACTIONS[int(name["action"])]
            clips.append(Clip(root / key, label, number(name["view"]), number(name["subject"])))
    if not clips and not faults:
        raise UserError(f"No array in {root} is named like a01_s01_e00_v01. Check data.root.")
    report_left_out(unknown, "arrays that are not named for one of the dataset's ten actions")
    if faults:
        raise BadRows(faults, clips)
    return clips


def is_skeleton(video: Path) -> bool:
    """Whether a clip's `video` names an array in an archive."""
    return video.parent.is_file()


@contextmanager
def open_archive(path: Path) -> Iterator[NpzFile]:
    try:
        archive = NpzFile(path.open("rb"), own_fid=True)
    except (OSError, zipfile.BadZipFile) as error:
        raise UserError(
            f"Cannot read {path}: {getattr(error, 'strerror', error)}. "
            "Set data.root to the skeletons' .npz file."
        ) from error
    with archive:
        yield archive


def read_joints(archive: NpzFile, video: Path) -> np.ndarray:
    """Float32 (T,20,3) in order of time, with x right and y down. A lost frame is all zeros."""
    joints = _checked(archive, video).astype(np.float32) * np.array([-1, -1, 1], np.float32)
    joints[~np.isfinite(joints).all(axis=(1, 2))] = 0
    return in_order(joints) if joints.any(axis=(1, 2)).all() else joints


def _checked(archive: NpzFile, video: Path) -> np.ndarray:
    try:
        joints = np.asarray(archive[video.name])
    except (KeyError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"Cannot read {video}: {error.args[0]}.") from error
    if joints.dtype.kind != "f" or joints.shape[1:] != (20, 3) or not len(joints):
        raise UserError(f"{video} is {joints.dtype} {joints.shape}, and not float (frames, 20, 3).")
    return joints
