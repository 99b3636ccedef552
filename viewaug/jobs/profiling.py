"""A run's `Profile`: measured on its training clips, stored, and made up for an older run."""

import functools
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from viewaug.data.cache.store import Cache
from viewaug.data.clip import Clip, grouped
from viewaug.data.split import read_split
from viewaug.errors import UserError
from viewaug.events.background import BACKGROUND, named
from viewaug.events.cascade import cascaded
from viewaug.events.finder import Recogniser
from viewaug.events.presence import Signs, glances_at, sample, shows_people, visible_signs
from viewaug.events.profile import Duration, Profile
from viewaug.events.scorer import DetectorName, Scorer, detector_of
from viewaug.files import default_cache
from viewaug.jobs.timeline import info_of
from viewaug.methods.contract import Method
from viewaug.perception.detectors import DETR
from viewaug.perception.hub import model_at_hand
from viewaug.perception.sightings import is_searched
from viewaug.runs.folder import DECODING, SPLIT, write_json
from viewaug.schema import parse, plain
from viewaug.terminal import say

FORMAT = 2
"""Format 1 has no `margin`."""
_TIMED = 25
"""Whole files of each class whose durations are read."""


def measure(model: Method, clips: Sequence[Clip], cache: Cache) -> Profile:
    """From the training clips. It downloads nothing: a later video does, if it must."""
    filmed = {"rgb", "depth"}.intersection(model.sources)
    clips = [clip for clip in clips if filmed and clip.label != BACKGROUND]
    scorers = list(model.scorers().values())
    window = Duration.of([max(scorer.seconds for scorer in scorers)])
    durations = dict.fromkeys(named(model.classes), window)
    for label, own in grouped(clips, lambda clip: clip.label).items():
        timed = own if all(clip.end for clip in own) else sample(own, _TIMED)
        durations[label] = Duration.of(list(map(_seconds, timed)))
    if filmed == {"depth"}:
        return Profile(durations, Signs(stillness=None, people=False))
    if not clips:
        return Profile(durations)
    signs = visible_signs(clips, lambda clip: glances_at(clip, _seconds(clip)))
    name = detector_of(scorers)
    if is_searched(info_of(clips[0])) and (name or model_at_hand(DETR)):
        signs = replace(signs, people=_people_in(clips, name or DetectorName(), cache))
    return Profile(durations, signs)


def write_profile(run: Path, profile: Profile) -> None:
    write_json(run / DECODING, {"format": FORMAT, **plain(profile)})


def read_profile(run: Path, model: Method) -> Profile:
    """Runs of 0.3 and before stored none. Their training clips are read where they were."""
    if not (path := run / DECODING).exists():
        with suppress(UserError):
            return measure(model, _training_clips(run), Cache(default_cache()))
        return measure(model, [], Cache(None))
    try:
        stored = json.loads(path.read_bytes())
        if (version := stored.pop("format")) <= FORMAT:
            profile = parse(Profile, stored)
            durations = {name: profile.durations[name] for name in named(model.classes)}
            return replace(profile, durations=durations)
    except (ValueError, TypeError, KeyError, AttributeError, UserError) as error:
        raise UserError(
            f"{path} is damaged: {error!s:.200} Correct it, or copy it again."
        ) from error
    raise UserError(f"{path} has format {version}, and this is format {FORMAT}. Upgrade viewaug.")


def recogniser_of(model: Method, profile: Profile, run: Path) -> Recogniser:
    @functools.cache
    def needs_people() -> bool:
        known = profile.signs.people
        return _shows_people(model, run) if known is None else known

    def scorers() -> dict[str, Scorer]:
        return cascaded(model.scorers(), model.combine)

    return Recogniser(model.classes, scorers, model.combine, profile, needs_people)


def _shows_people(model: Method, run: Path) -> bool:
    """Without the training clips, people are assumed."""
    name = detector_of(model.scorers().values()) or DetectorName()
    if (known := _people_in_run(run, name)) is False:
        return False
    try:
        name.load()
    except UserError as error:
        say(f"{error}\nWithout it, only a scene in which nothing moves counts as empty.")
        return False
    if known is None:
        say(
            "The run's training clips are not at hand, so they are taken to show people, and a "
            "scene without people counts as empty. docs/events.md says how to change that."
        )
    return True


def _people_in_run(run: Path, name: DetectorName) -> bool | None:
    """None if its training clips, or the detector, cannot be had."""
    with suppress(UserError):
        if clips := _training_clips(run):
            return _people_in(clips, name, Cache(default_cache()))
    return None


def _people_in(clips: Sequence[Clip], name: DetectorName, cache: Cache) -> bool:
    """It is remembered, since it takes dozens of the detector's looks."""

    def ask() -> bytes:
        return bytes([shows_people(clips, name.load())])

    states = [path.name for path in cache.paths(name.product, sample(clips, _TIMED))]
    listed = [(clip.video, clip.start, clip.end, clip.label) for clip in clips]
    with suppress(OSError):
        return any(cache.once("presence", (states, listed), ask))
    return any(ask())  # A prediction needs no cache that it can write to.


def _training_clips(run: Path) -> list[Clip]:
    return read_split(run / SPLIT).train


def _seconds(clip: Clip) -> float:
    return (clip.end or info_of(clip).duration) - (clip.start or 0.0)
