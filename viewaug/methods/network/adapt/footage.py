"""From any amount of footage to a bounded sample of the windows in which something moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice, pairwise
from operator import itemgetter

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from viewaug.data.cache.framing import Framing, decode_frame
from viewaug.data.cache.settings import FrameSettings
from viewaug.data.clip import Clip
from viewaug.data.sampling import ClipFormat, spans, spread
from viewaug.data.transforms import Crop
from viewaug.errors import UserError
from viewaug.terminal import Progress, bulleted, progress
from viewaug.video.losses import is_frozen
from viewaug.video.noted import noted_losses

LEAST_SECONDS = 60
LEAST_WINDOWS = 12
MOST_WINDOWS = 600
MOST_BYTES = 2**30
MOST_EXAMINED = 1800
"""The search for motion ends after this many windows, however long the footage is."""
SPARE = 2
"""A window holds this many times the frames that the network takes, so that its views differ."""

GRID = 24
"""Motion is sought in this many cells a side. Their means have less noise than pixels."""
OF_CONTRAST, OF_NOISE = 0.06, 4
LEVELS = (3, 40)
"""A cell has moved if it changes by these multiples of both, held within these levels of 255."""
CUT = 2.5
"""At a cut, the picture changes this many times as much as just before and just after."""


@dataclass(frozen=True)
class Footage:
    windows: Tensor
    """uint8 (N, SPARE * T, H, W, 3), at the network's size."""
    examined: int
    """The windows that were read, of which these had someone moving."""
    trimmed: float
    """The share of the footage's windows that are whole videos."""


def survey(clips: Sequence[Clip], frames: FrameSettings) -> list[Framing]:
    """The whole frames of each video. Every unreadable one is named before any work starts."""
    found, faults = [], []
    for clip in progress(clips, "Opening videos"):
        try:
            found.append(
                Framing.of(clip.video, None, None, replace(frames, crop=None), fps=clip.fps)
            )
        except UserError as error:
            faults.append(error)
    if faults:
        raise UserError(f"{len(faults):,} of the videos cannot be read:{bulleted(faults, 20)}")
    return found


def require_enough(videos: Sequence[Framing], clip_format: ClipFormat) -> None:
    seconds, least = sum(video.info.duration for video in videos), float(LEAST_SECONDS)
    if len(_windows(videos, clip_format)) < LEAST_WINDOWS:
        least = max(least, LEAST_WINDOWS * clip_format.seconds)
    if round(seconds) < least:
        raise UserError(
            f"The footage lasts {seconds:.1f} s, and adapting needs at least {least:.0f} seconds. "
            f"Give {2 * least / 60:.0f} minutes or more, with every activity in it."
        )


def read_footage(
    videos: Sequence[Framing], frames: FrameSettings, clip_format: ClipFormat, seed: int
) -> Footage:
    """Windows are drawn at random from all the videos, until enough of them have motion."""
    shape = (SPARE * clip_format.frames, *clip_format.size, 3)
    windows = _windows(videos, clip_format)
    room = min(len(windows), MOST_WINDOWS, MOST_BYTES // int(np.prod(shape)))
    order = np.random.default_rng(seed).permutation(len(windows))[:MOST_EXAMINED]
    kept, count, examined = torch.empty(room, *shape, dtype=torch.uint8), 0, 0
    with Progress("Reading footage", room) as bar:
        while count < room and examined < len(order):
            # No more than could fit, and in the files' order, which spares seeks.
            drawn = [windows[i] for i in np.sort(order[examined : examined + room - count])]
            bar.total = examined = examined + len(drawn)
            for index, own in groupby(drawn, itemgetter(0)):
                for window in _read(videos[index], [span for _, span in own], frames, shape[0]):
                    bar.update()
                    if window is not None:
                        kept[count] = Crop.whole(window.shape[1:3], clip_format.size).video(window)
                        count += 1
    whole = [len(span) == videos[index].grid.count for index, span in windows]
    return Footage(kept[:count], examined, float(np.mean(whole)))


def longest_shot(cells: Tensor) -> slice:
    """The most frames of `cells_of` a window with no cut among them.

    Cameras that record only on motion join their events, and a join looks like violent movement.
    """
    cells = cells + 1
    cells *= cells.mean() / cells.mean((1, 2), keepdim=True)  # Flicker is no cut.
    steps = np.pad(cells.diff(dim=0).abs().mean((1, 2)).numpy(), 1, "median")
    around = np.maximum(steps[:-2], steps[2:]).clip(min=1)
    edges = [0, *1 + np.flatnonzero(steps[1:-1] > CUT * around), len(cells)]
    return slice(*max(pairwise(edges), key=lambda shot: shot[1] - shot[0]))


def moves(cells: Tensor) -> bool:
    """Whether part of the picture changes, by more than the light on all of it does."""
    usual = cells.median(0).values
    gain = (cells + 1).div(usual + 1).median(2, keepdim=True).values
    change = cells - gain * usual
    swing = change.amax(0) - change.amin(0)
    least = max(OF_CONTRAST * (usual.max() - usual.min()), OF_NOISE * swing.median())
    return bool(swing.max() > least.clamp(*LEVELS))


def cells_of(window: np.ndarray) -> Tensor:
    """uint8 (T, H, W, 3) -> the means (T, 3, cells) of a coarse grid."""
    return adaptive_avg_pool2d(torch.from_numpy(window).movedim(3, 1).float(), GRID).flatten(2)


def _windows(videos: Sequence[Framing], clip_format: ClipFormat) -> list[tuple[int, range]]:
    """Each window, as its video's index and its frames."""
    return [
        (index, window)
        for index, video in enumerate(videos)
        for window in spans(video.grid.count, clip_format.window_length(video.grid.fps))
        if not _is_frozen(video, window)
    ]


def _is_frozen(video: Framing, span: range) -> bool:
    losses = video.info.losses + noted_losses(video.path, video.info.fps)
    return is_frozen(losses, span.start / video.grid.fps, span.stop / video.grid.fps)


def _read(
    video: Framing, wanted: list[range], frames: FrameSettings, length: int
) -> Iterator[np.ndarray | None]:
    """For each span, `length` frames as the run would see them, or None if nobody moves."""
    numbers = np.concatenate([spread(span.start, len(span), length) for span in wanted])
    pictures = map(decode_frame, video.encoded(numbers.tolist(), threaded=True))
    for span in wanted:
        window = np.stack(list(islice(pictures, length)))
        cells = cells_of(window)
        if len(span) < video.grid.count:  # A trimmed clip stays whole.
            shot = longest_shot(cells)
            kept = spread(shot.start, shot.stop - shot.start, length)
            window, cells = window[kept], cells[kept]
            span = span[shot.start * len(span) // length : -(-shot.stop * len(span) // length)]
        if _is_frozen(video, span) or not moves(cells):
            yield None
        else:
            yield _person(video, span, frames, length) if frames.crop else window


def _person(video: Framing, span: range, frames: FrameSettings, length: int) -> np.ndarray | None:
    """The detector is slow, so it sees only the windows that were drawn and have motion."""
    fps = video.grid.fps
    framing = Framing.of(video.path, span.start / fps, span.stop / fps, frames, fps=video.info.fps)
    if framing.windows is None:
        return None
    encoded = framing.encoded(spread(0, framing.grid.count, length).tolist())
    return np.stack([decode_frame(frame) for frame in encoded])
