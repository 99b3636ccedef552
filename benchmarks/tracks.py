"""The tracks on which accuracy is measured, and who trains and who is tested in each case."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from viewaug.data.protocol.folds import folds
from viewaug.data.readers.manifest import read_manifest

PEER = "peer"
"""The variant that is no run of viewaug's: see peer_xclip.py."""
UNTUNED = {"model=fusion", "model=hf", "model=skeleton", "model=flow"}
"""These keep the defaults that all footage gets, where an X3D has the track's experiment."""
IXMAS_FOLDS = {
    "fold_1": ("apu,engin,mustafa,tola", "daniel,jerome,rk"),
    "fold_2": ("apu,daniel,jerome,rk", "engin,mustafa,tola"),
}
"""Training and test subjects. Settings are chosen on camera 1, and on fold 1's training people."""
HMDB_FOLDS = 3


@dataclass(frozen=True)
class Case:
    """One training set. Cases with the same `cameras` test other people, and are pooled."""

    name: str
    cameras: str
    train: str = ""
    test: str = ""
    """Subjects. Without any, the experiment's own protocol holds."""
    test_cameras: str = ""

    @property
    def overrides(self) -> list[str]:
        keys = ("train_views", "train_subjects", "test_subjects", "test_views")
        names = zip(keys, (self.cameras, self.train, self.test, self.test_cameras), strict=True)
        disjoint = ["protocol.disjoint_subjects=true"] if self.test else []
        return [f"protocol.{key}=[{value}]" for key, value in names if value] + disjoint


@dataclass(frozen=True)
class Track:
    place: str
    """Within the data folder."""
    data: str
    experiment: str
    cases: Callable[[Path, bool], list[Case]]
    """From the track's root, and whether the final cases are wanted."""
    variants: tuple[str, ...]
    """Run by default. The others are compared with the first."""
    metric: str = "mean_class_recall"

    def overrides(self, variant: str, folder: Path) -> list[str]:
        words = [] if variant == PEER else variant.split()
        tuned = self.experiment and not (self.data and UNTUNED.intersection(words))
        choice = f"+experiment={self.experiment}" if tuned else f"data={self.data}"
        return [choice, f"data.root='{(folder / self.place).resolve()}'", *words]


def _ixmas(root: Path, final: bool) -> list[Case]:
    cases = product(IXMAS_FOLDS.items(), "12345")
    every = [Case(f"camera_{camera}-{fold}", camera, *people) for (fold, people), camera in cases]
    return every if final else every[:1]


def _rendered(root: Path, final: bool) -> list[Case]:
    return [Case("camera_0", "0", *(("4,5,6,7", "8,9,10") if final else ("1,2,3,4", "5,6,7")))]


def _hmdb(root: Path, final: bool) -> list[Case]:
    """Each source video is tested once. Development never sees the front or the back."""
    clips, sides, cases = read_manifest(root), "left,right", []
    for number, held in enumerate(folds(clips, HMDB_FOLDS), 1):
        test = {clips[index].subject for index in held}
        train = {clip.subject for clip in clips} - test
        names = (",".join(f"'{name}'" for name in sorted(part)) for part in (train, test))
        cases.append(Case(f"fold_{number}", sides, *names, test_cameras="" if final else sides))
    return cases


def _skeletons(root: Path, final: bool) -> list[Case]:
    return [Case("views_1_2", "1,2") if final else Case("view_1", "1", test_cameras="2")]


_RECIPES = ("recipe=baseline", "recipe=paper block=2", "recipe=robust")
_BUNDLED = "recipe=robust model.weights=x3d_tiny max_angle=0"
_SKELETONS = "nucla_skeletons.npz"
TRACKS = {
    "hmdb": Track("hmdb_views", "manifest", "", _hmdb, (PEER, "model=fusion")),
    "real": Track("ixmas", "ixmas", "ixmas", _ixmas, (_BUNDLED, "model=fusion", *_RECIPES)),
    "rendered": Track(_SKELETONS, "nucla_rendered", "nucla_rendered", _rendered, _RECIPES),
    "skeletons": Track(
        _SKELETONS, "", "nucla_skeleton", _skeletons, ("max_angle=0", "model=skeleton"), "accuracy"
    ),
}


def folder_name(variant: str) -> str:
    return "-".join(variant.replace("/", "_").replace("=", "_").split())


def run_folder(output: Path, variant: str, case: Case, seed: int) -> Path:
    return output / f"{folder_name(variant)}-{case.name}-seed_{seed}"
