"""The motions that the RGB-D method learns from: recorded if the user has any, else generated."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from viewaug.errors import UserError
from viewaug.files import digest
from viewaug.synthetic.bvh import read_bvh
from viewaug.synthetic.improvise import improvise
from viewaug.synthetic.motion import Joint, Motion, Y, heading, rotation
from viewaug.synthetic.nucla import KEY, in_order
from viewaug.synthetic.retarget import from_bvh, from_kinect
from viewaug.terminal import progress

VERSION = 2
"""Raise it when the same arguments would give other motions."""
FPS = 30.0
LONGEST = 4.0
"""Seconds. Longer takes are cut into equal pieces."""
SUFFIXES = (".bvh", ".npz", ".npy")


def load_motions(source: Path | None, count: int, seed: int) -> list[Motion]:
    """`count` motions at FPS, each starting over the origin and facing +z.

    `source` is a BVH file, a file of Kinect skeleton arrays, or a folder of them. Motions are
    drawn from it at random, and are fewer than `count` if it has no more.
    """
    if count < 1:
        raise UserError(f"Cannot learn from {count} motions. Ask for at least one.")
    rng = np.random.default_rng(seed)
    if source is None:
        numbers = progress(range(count), "Generating motions", count)
        return [_at_origin(improvise(rng, FPS)) for _ in numbers]

    files = _files(source)
    pieces, faults = [], []
    for path in progress(files, "Reading motion capture", len(files)):
        try:
            pieces += [piece for take in _takes(path) for piece in _cut(take.resampled(FPS))]
        except UserError as error:
            faults.append(str(error))
    if faults or not pieces:
        raise UserError("\n".join(faults) or f"{source} holds no motions. Give another source.")
    return [_at_origin(pieces[index]) for index in rng.permutation(len(pieces))[:count]]


def fingerprint(source: Path | None) -> str:
    """A name for what `source` holds now, for the keys of caches."""
    files = [] if source is None else _files(source)
    return digest(VERSION, [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])


def _files(source: Path) -> list[Path]:
    source = Path(source).expanduser()
    found = sorted(source.rglob("[!.]*")) if source.is_dir() else [source]
    files = [path for path in found if path.suffix.lower() in SUFFIXES and path.is_file()]
    if not files:
        raise UserError(
            f"There is no motion capture at {source}. Give a {', '.join(SUFFIXES)} file or a "
            "folder of them, or null for generated motions."
        )
    return files


def _takes(path: Path) -> Iterator[Motion]:
    if path.suffix.lower() == ".bvh":
        yield from_bvh(read_bvh(path), path)
        return
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            arrays = {path.stem: stored} if isinstance(stored, np.ndarray) else dict(stored)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise UserError(f"{path} is not a file of NumPy arrays. Repair or remove it.") from error
    for name, skeletons in arrays.items():
        take = from_kinect(np.asarray(skeletons), FPS, f"{name} in {path}")
        yield Motion(in_order(take.joints), FPS) if KEY.fullmatch(name) else take


def _cut(take: Motion) -> list[Motion]:
    count = int(np.ceil(len(take.joints) / (LONGEST * take.fps)))
    return [Motion(joints, take.fps) for joints in np.array_split(take.joints, count)]


def _at_origin(motion: Motion) -> Motion:
    first = motion.joints[0]
    joints = (motion.joints - first[Joint.PELVIS] * [1, 0, 1]) @ rotation(Y, heading(first))
    return Motion(joints.astype(np.float32), motion.fps)
