"""Losses that only decoding shows. They are remembered for as long as this process lasts."""

from collections import defaultdict
from collections.abc import Container
from pathlib import Path

from viewaug.video.identity import Identity, identity
from viewaug.video.info import DEFAULT_FPS
from viewaug.video.losses import Loss, merged

_noted: defaultdict[str, defaultdict[tuple[Identity, float], set[Loss]]]
_noted = defaultdict(lambda: defaultdict(set))
"""By path first, so that asking about a sound video does not touch the disk."""


def note_loss(path: Path, fps: float | None, loss: Loss) -> None:
    _noted[str(path)][_state(path, fps)].add(loss)


def noted_videos() -> Container[str]:
    """The paths for which `noted_losses` may have any."""
    return _noted.keys()


def noted_losses(path: str | Path, fps: float | None = None) -> tuple[Loss, ...]:
    """`fps` is the rate of a folder of frames."""
    if str(path) not in _noted:
        return ()
    return merged(_noted[str(path)][_state(Path(path), fps)].copy())


def _state(path: Path, fps: float | None) -> tuple[Identity, float]:
    return identity(path), 0 if path.is_file() else fps or DEFAULT_FPS
