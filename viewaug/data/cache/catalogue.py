"""Which files each dataset has ever listed, so that its entries are found when it is gone."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from viewaug.data.clip import Clip
from viewaug.data.survey.memo import recalled, remembered
from viewaug.files import digest


@dataclass(frozen=True)
class Listed:
    """A dataset that has used a cache."""

    name: str
    """Its `data.root`, or else its `data.name`."""
    files: frozenset[str]
    """Absolute paths of colour and depth."""
    rendered: bool
    """Whether viewaug made those files."""
    notes: list[Path]
    """The cache's files that tell of it: this record, and what its probes found."""


def list_dataset(memo: Path, name: str, clips: Iterable[Clip], rendered: bool) -> None:
    """`memo` is where its probes are kept."""
    paths = {str(path) for clip in clips for path in (clip.video, clip.depth) if path}
    with remembered(memo.parents[1] / "datasets" / f"{digest(name)}.json") as known:
        if new := paths.difference(known.get("files", ())):
            files = sorted({*known.get("files", ()), *map(os.path.abspath, new)})
            known.update(name=name, files=files, rendered=rendered, probes=memo.stem)


def listed_datasets(folder: Path) -> list[Listed]:
    datasets = []
    for path in folder.glob("datasets/*.json"):
        if known := recalled(path):
            notes = [*folder.glob(f"probes/{known['probes']}.*"), path]
            notes += path.parent.glob(f"{path.stem}.lock")
            files = frozenset(known["files"])
            datasets.append(Listed(known["name"], files, known["rendered"], notes))
    return sorted(datasets, key=lambda dataset: dataset.name)
