"""Damage inside a file, which only decoding shows."""

from collections import deque
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from joblib import cpu_count

from viewaug.data.clip import Clip
from viewaug.data.survey.memo import remembered
from viewaug.data.survey.probes import Survey
from viewaug.data.survey.verify import sources_of
from viewaug.errors import UserError
from viewaug.parallel import thread_map
from viewaug.terminal import say
from viewaug.video.decode import iter_frames
from viewaug.video.depth import iter_depth
from viewaug.video.info import VideoInfo

_SMALL = 2e9
"""Pixels, which decode in a few core-seconds."""
_FRAME_OVERHEAD = 1e5
"""As many pixels take as long as handling one more frame does."""
_NOT_DECODED = "The videos were opened, but not decoded. prepare and train list any damage inside."


def decode_if_small(clips: Sequence[Clip], streams: Collection[str], survey: Survey) -> None:
    """Meet the losses in a small dataset's colour videos now, so that `verify` lists them."""
    survey.infos(clips if "rgb" in streams else [], "rgb")
    videos, pixels = [], 0.0
    for (path, fps), info in survey.probed["rgb"].items():
        if isinstance(info, VideoInfo):
            videos.append(Clip(Path(path), "", "", fps=fps))
            pixels += info.duration * info.fps * (info.width * info.height + _FRAME_OVERHEAD)
        if pixels > _SMALL:
            say(_NOT_DECODED)
            return
    list(thread_map(partial(_decode, streams=["rgb"]), videos, "Looking for damage", cpu_count()))


def without_damage(
    clips: Sequence[Clip], streams: Collection[str], memo: Path, search: bool = False
) -> tuple[list[Clip], list[str]]:
    """The sound clips, and a message for each of the others.

    With `search` every clip is decoded from end to end. Without it, only those that `memo` names
    as having failed before. The other segments of a damaged file stay usable.
    """
    with remembered(memo) as suspects:
        if not suspects and not search:
            return list(clips), []
        wanted = [clip for clip in clips if search or _name(clip) in suspects]
        decode = partial(_decode, streams=streams)
        outcomes = thread_map(decode, wanted, "Looking for damage", cpu_count())
        faults = {clip: fault for clip, fault in zip(wanted, outcomes, strict=True) if fault}
        for clip in wanted:
            suspects.pop(_name(clip), None)
        suspects |= dict.fromkeys(map(_name, faults), True)
    sound = [clip for clip in clips if clip not in faults]
    return sound, [clip.blamed(faults[clip]) for clip in clips if clip in faults]


def _name(clip: Clip) -> str:
    return f"{clip.video} {clip.start} {clip.end}"


def _decode(clip: Clip, streams: Collection[str]) -> str | None:
    try:
        for stream, path in sources_of(clip, streams).items():
            read = partial(iter_frames, short_side=8) if stream == "rgb" else iter_depth
            deque(read(path, clip.start, clip.end, fps=clip.fps), maxlen=0)
    except UserError as fault:
        return str(fault)
    return None
