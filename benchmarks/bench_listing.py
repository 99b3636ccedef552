"""From a dataset's folder to split.csv, at the size of NTU RGB+D 120, beside a pandas script."""

import contextlib
import io
import os
import struct
import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import av
import cv2
import numpy as np
import pandas as pd

from benchmarks.harness import Row, race, sized
from viewaug.cli.main import main
from viewaug.video.encode import write_video

CLIPS = 114_480
FIELDS = r"S\d{3}C(?P<view>\d{3})P(?P<subject>\d{3})R\d{3}(?P<label>A\d{3})"
LINKS_PER_FILE = 20_000  # File systems allow a limited number.


def lay_out(root: Path, sample: bytes, clips: int, linked: bool = False) -> Path:
    """NTU's folders, and a manifest of them. Links stand in for files that would fill a disk."""
    table, originals = ["video,label,view,subject"], {}
    takes = product(range(1, 33), range(1, 11), (1, 2), range(1, 61), (1, 2, 3))
    for number, (setup, subject, repeat, action, view) in zip(range(clips), takes, strict=False):
        name = f"S{setup:03}C{view:03}P{subject:03}R{repeat:03}A{action:03}_rgb.avi"
        path = root / f"nturgbd_rgb_s{setup:03}" / "nturgb+d_rgb" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        original = originals.setdefault((view, number // LINKS_PER_FILE) if linked else path, path)
        if original == path:  # A chunk that players skip makes each a recording of its own.
            path.write_bytes(sample + struct.pack("<4sII", b"JUNK", 4, number))
        else:
            os.link(original, path)
        table.append(f"{path.relative_to(root)},A{action:03},{view},{subject}")
    (root / "manifest.csv").write_text("\n".join(table))
    return root


def encoded(folder: Path, height: int, width: int) -> bytes:
    """A second of a still, smooth picture."""
    coarse = np.random.default_rng(0).integers(256, size=(9, 16, 3), dtype=np.uint8)
    picture = cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)
    write_video(path := folder / f"{height}.avi", [picture] * 30, 30)
    return path.read_bytes()


def check(root: Path, data: str, cache: str | Path) -> None:
    places = [f"data.root={root}", f"cache_dir={cache}", f"hydra.run.dir={root}-out"]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        main(["check", f"data={data}", "protocol=ntu_xview", *places])


def with_pandas(root: Path, decode: bool) -> None:
    """Lists and splits. It sees that no file is empty, or else that each has a first frame."""
    files = sorted(root.rglob("*_rgb.avi"))
    for path in files:
        assert path.stat().st_size
        if decode:
            with av.open(path) as container:
                next(container.decode(video=0))
    table = pd.DataFrame({"video": map(str, files)})
    table = table.join(table.video.str.extract(FIELDS))
    table["split"] = np.where(table.view == "001", "test", "train")
    table.to_csv(root.with_suffix(".csv"), index=False)


def rows(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        tiny, full = encoded(folder, 48, 64), encoded(folder, 1080, 1920)
        count = sized(200, 50)  # Fewer than 32 would be decoded from end to end.
        yield _first(lay_out(folder / "full", full, count), f"{count} files of 1080p, as NTU's")
        yield _first(lay_out(folder / "tiny", tiny, 1000), "1,000 files of 64x48")
        large, cache = lay_out(folder / "large", tiny, CLIPS, linked=True), folder / "cache"
        check(large, "ntu120", cache)
        peer = _seconds(with_pandas, large, False)
        for source, reader in {"NTU's folders": "ntu120", "a manifest": "manifest"}.items():
            work = f"`check` on {CLIPS:,} clips in {source}, again"
            yield Row(work, _seconds(check, large, reader, cache), "pandas, opening no file", peer)


def _seconds(work: Callable[..., None], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def _first(root: Path, files: str) -> Row:
    seconds = race(
        {
            "ours": lambda: check(root, "ntu", mkdtemp(dir=root.parent)),
            "peer": lambda: with_pandas(root, decode=True),
        },
        rounds=sized(3, 1),
    )
    work, note = f"`check` on {files}, first", "it also reads each file's end"
    return Row(work, seconds["ours"], "pandas and PyAV", seconds["peer"], note=note)
