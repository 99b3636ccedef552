"""From a dataset's folder to split.csv, at the size of NTU RGB+D 120, beside a pandas script."""

import contextlib
import io
import os
import shutil
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import av
import numpy as np
import pandas as pd

from benchmarks.harness import Row, race
from viewaug.cli.main import main
from viewaug.video.encode import write_video

CLIPS = 114_480
FIELDS = r"S\d{3}C(?P<view>\d{3})P(?P<subject>\d{3})R\d{3}(?P<label>A\d{3})"
LINKS_PER_FILE = 20_000  # File systems allow a limited number.


def lay_out(root: Path, clips: int, linked: bool) -> None:
    """NTU's folders, and a manifest of them. Links stand in for files that would fill a disk."""
    sample = root.with_suffix(".avi")
    write_video(sample, np.zeros((30, 48, 64, 3), np.uint8), 30)
    table = ["video,label,view,subject"]
    takes = product(range(1, 33), range(1, 11), (1, 2), range(1, 61), (1, 2, 3))
    for number, (setup, subject, repeat, action, view) in zip(range(clips), takes, strict=False):
        name = f"S{setup:03}C{view:03}P{subject:03}R{repeat:03}A{action:03}_rgb.avi"
        path = root / f"nturgbd_rgb_s{setup:03}" / "nturgb+d_rgb" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if linked and number % LINKS_PER_FILE:
            os.link(sample, path)
        else:
            sample = shutil.copy(sample, path)
        table.append(f"{path.relative_to(root)},A{action:03},{view},{subject}")
    (root / "manifest.csv").write_text("\n".join(table))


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
        small, large, cache = (Path(name) / part for part in ("small", "large", "cache"))
        lay_out(small, 1000, linked=False)
        seconds = race(
            {
                "first": lambda: check(small, "ntu", mkdtemp(dir=name)),
                "again": lambda: check(small, "ntu", cache),
                "peer": lambda: with_pandas(small, decode=True),
            },
            rounds=3,
        )
        for when, note in (("first", "it also reads each file's end"), ("again", "")):
            work = f"`check` on 1,000 small files, {when}"
            yield Row(work, seconds[when], "pandas and PyAV", seconds["peer"], "s", note)

        lay_out(large, CLIPS, linked=True)
        seconds = race(
            {
                "NTU's folders": lambda: check(large, "ntu120", cache),
                "a manifest": lambda: check(large, "manifest", cache),
                "peer": lambda: with_pandas(large, decode=False),
            },
            rounds=2,
        )
        peer = seconds.pop("peer")
        for source, ours in seconds.items():
            work = f"`check` on {CLIPS:,} clips in {source}, again"
            yield Row(work, ours, "pandas, opening no file", peer)
