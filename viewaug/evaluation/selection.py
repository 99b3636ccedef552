"""Which clips `evaluate` may score: none of the footage that the run learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewaug.data.clip import Clip, grouped, partition
from viewaug.data.footage.overlap import overlapping, recording
from viewaug.data.names import listed
from viewaug.data.protocol.people import LIKELY_NEW, NEW, SAME, People, with_subjects
from viewaug.data.protocol.stored import identity, recall_split
from viewaug.data.spelling import in_one_spelling
from viewaug.data.split import Split, read_table
from viewaug.errors import UserError
from viewaug.runs.folder import BACKGROUND_WINDOWS
from viewaug.terminal import say


@dataclass(frozen=True)
class Selection:
    test: list[Clip]
    unused: list[Clip]
    people: People
    seen_views: set[str]
    learned: list[Clip]
    """The run's own training and validation clips."""


def select_clips(
    clips: list[Clip],
    split_file: Path,
    classes: Sequence[str],
    *,
    same_dataset: bool,
    disjoint_subjects: bool | None,
    chosen: bool,
) -> Selection:
    """Sort `clips` by the split.csv of a run.

    In the `same_dataset`, a camera with the name of one that trained the run is that camera.
    Clips that a protocol has `chosen` are scored even if the run's own protocol set them aside.
    """
    own = recall_split(split_file, clips)
    rows = [row for part in own.parts.values() for row in part]
    fitted = own.train + own.val
    clips = with_subjects(in_one_spelling(clips, rows), rows)
    related = same_dataset or not set(map(recording, rows)).isdisjoint(map(recording, clips))
    people = People.of(fitted) if related else _elsewhere(People.of(fitted), clips)
    people = replace(people, known=people.known | _renamed(clips, fitted, rows))

    learned, test = overlapping(clips, fitted + _background(split_file, own.train))
    _say_left_out(learned, "whose footage trained or validated the run")
    if not test:
        raise UserError("No clip is left to score. Choose other data, or other cameras.")
    test = _of_known_classes(test, classes)
    if not chosen:
        test, aside = _without_set_aside(test, own)
        _say_left_out(aside, "that the run's protocol set aside")
    if disjoint_subjects is not False:
        newest = partition(test, people.is_new) if disjoint_subjects else people.newest(test)
        test, familiar = newest
        _say_left_out(familiar, f"that may show the {SAME}; see protocol.disjoint_subjects")
        if not test:
            raise UserError("No clip shows new people. Set protocol.disjoint_subjects=false.")
    kept = set(map(id, test))
    unused = [clip for clip in clips if id(clip) not in kept]
    return Selection(test, unused, people, _seen_views(test, own, same_dataset), fitted)


def _background(split_file: Path, train: list[Clip]) -> list[Clip]:
    """The unlabelled windows that the run learned, each as its recording's nearest clip."""
    if not (path := split_file.with_name(BACKGROUND_WINDOWS)).exists():
        return []
    videos, windows = grouped(train, lambda clip: clip.video), []
    for video, *times in read_table(path)[["video", "start", "end"]].to_numpy():
        start, end = map(float, times)
        if own := videos.get(Path(video)):
            nearest = min(own, key=lambda clip: abs((clip.start or 0) - start))
            windows.append(replace(nearest, start=start, end=end))
    return windows


def _renamed(clips: list[Clip], fitted: list[Clip], rows: list[Clip]) -> set[str]:
    """New names for the people of the `fitted` clips, such as 1 where a spreadsheet had 01."""
    learned = set(map(identity, fitted))
    return {c.subject for c in clips if identity(c) in learned} - {row.subject for row in rows}


def _elsewhere(people: People, clips: list[Clip]) -> People:
    """Every dataset has a subject 1, but a name without a digit probably means one person."""
    numbered = {name for name in people.known if any(map(str.isdigit, name))}
    if people.others == NEW and any(clip.subject in numbered for clip in clips):
        people = replace(people, others=LIKELY_NEW)
    return replace(people, known=people.known - numbered)


def _seen_views(clips: list[Clip], own: Split, same_dataset: bool) -> set[str]:
    """A camera is also known by its recordings, whatever it is called now."""
    rows = (row for part in own.parts.values() for row in part)
    filmed = {recording(row) for row in rows if row.view in own.seen_views}
    others = {clip.view for clip in clips if recording(clip) not in filmed}
    return {clip.view for clip in clips} - others | (own.seen_views if same_dataset else set())


def _without_set_aside(clips: list[Clip], own: Split) -> tuple[list[Clip], list[Clip]]:
    """Where a camera has the run's test clips, those that the run left unused stay so."""
    tested = set(map(identity, own.test))
    unused = set(map(identity, own.unused)) - tested
    views = {clip.view for clip in clips if identity(clip) in tested}
    return partition(clips, lambda clip: clip.view not in views or identity(clip) not in unused)


def _of_known_classes(clips: list[Clip], classes: Sequence[str]) -> list[Clip]:
    known = set(classes)
    kept, others = partition(clips, lambda clip: clip.label in known)
    unknown = listed(clip.label for clip in others)
    if not kept:
        raise UserError(
            f"Classes are matched by name, and none of these is the run's: {unknown}. "
            f"The run knows: {listed(classes)}."
        )
    _say_left_out(others, f"of unknown classes: {unknown}")
    return kept


def _say_left_out(clips: list[Clip], why: str) -> None:
    if clips:
        say(f"Leaving out {len(clips):,} clips {why}.")
