"""One spelling for each label, camera and subject, however the user typed them."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from viewaug.data.clip import Clip
from viewaug.data.names import tidy
from viewaug.terminal import say


def in_one_spelling(clips: list[Clip], known: Sequence[Clip] = ()) -> list[Clip]:
    """Names that differ only in letter case or width take the `known` or the commonest spelling."""
    for field in ("label", "view", "subject"):
        clips = _respelled(clips, field, known)
    return clips


def folded(name: str) -> str:
    """The same for every spelling of a name. East Asian keyboards type at full width."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def _respelled(clips: list[Clip], field: str, known: Sequence[Clip]) -> list[Clip]:
    spellings = defaultdict(list)
    for group in (known, clips):
        for name, _ in Counter(map(attrgetter(field), group)).most_common():
            spellings[folded(name)].append(name)
    usual = {rare: names[0] for names in spellings.values() for rare in names if rare != names[0]}
    if not usual:
        return clips
    for rare, name in usual.items():
        say(f"Read the {field} '{rare}' as '{name}'.")
    return [
        replace(clip, **{field: usual[name]}) if (name := getattr(clip, field)) in usual else clip
        for clip in clips
    ]
