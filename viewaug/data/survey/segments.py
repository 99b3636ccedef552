"""Segments that do not fit their files, and tables whose times are in the wrong unit."""

from collections.abc import Sequence

from viewaug.data.clip import Clip
from viewaug.errors import UserError
from viewaug.terminal import bulleted
from viewaug.video.info import VideoInfo

END_SLACK = 0.1
"""Seconds, beyond one frame, by which a segment may outlast its file. People round times."""

_MINUTES_A_DAY = 1440
_FEW = 8
"""So few segments among many whole files say nothing of a table's unit."""
_DAYS = (
    "Excel keeps a time as a fraction of a day, so a cell that loses its format turns 0:01:30 "
    "into 0.00104. Give the cells their time format again, or type seconds."
)


def lies_in(clip: Clip, info: VideoInfo) -> bool:
    whole = clip.start is None and clip.end is None
    return whole or not (_past_end(clip, info) or _under_a_frame(clip, info))


def misfit(clip: Clip, path: str, info: VideoInfo) -> str | None:
    """What is wrong with the clip's times in that file."""
    if edge := _past_end(clip, info):
        return (
            f"the segment {edge}, past the end of {path}, which lasts {info.duration:.2f} s "
            f"at {info.fps:.4g} frames a second."
        )
    if _under_a_frame(clip, info):
        length = (clip.end or 0) - (clip.start or 0)
        cause = _DAYS if (clip.end or 0) < 1 else "Give a point event a second or so around it."
        return f"the segment lasts {length:.2g} s, less than one frame of {path}. {cause}"
    return None


def require_seconds(clips: Sequence[tuple[Clip, VideoInfo]]) -> None:
    """In a wrong unit, the segments that happen to fit are as wrong as those that do not."""
    timed = [(clip, info) for clip, info in clips if clip.start or clip.end]
    past = [(clip, info) for clip, info in timed if _past_end(clip, info)]
    short = [(clip, info) for clip, info in timed if _under_a_frame(clip, info)]
    most = max(len(timed), min(len(clips), _FEW)) / 2
    if len(past) > most:
        wrong, what, cause = past, "lie past the ends of their files", _likely_unit(timed)
    elif len(short) > most and all((clip.end or 0) < 3 for clip, _ in short):
        wrong, what, cause = short, "are shorter than a frame", _DAYS
    elif len(timed) > max(most, 1) and all(_fits(c, info, _MINUTES_A_DAY) for c, info in timed):
        wrong, what, cause = timed, "lie in the very first moment of their files", _DAYS
    else:
        return
    examples = [
        f"{clip}: {clip.start or 0:g} to {clip.end or info.duration:g}, of {info.duration:.2f} s"
        for clip, info in wrong[:5]
    ]
    raise UserError(
        f"{len(wrong):,} of {len(timed):,} segments {what}, so the times are not seconds, and "
        f"data.skip_bad cannot keep the rest. {cause}{bulleted(examples)}"
    )


def _likely_unit(timed: list[tuple[Clip, VideoInfo]]) -> str:
    def fit_if_divided(divisor: float | None) -> bool:
        fitting = sum(_fits(clip, info, 1 / (divisor or info.fps)) for clip, info in timed)
        return fitting >= 0.9 * len(timed)

    times = [time for clip, _ in timed for time in (clip.start, clip.end) if time]
    if all(time % 60 == 0 for time in times) and fit_if_divided(60):
        return "Excel may have saved a typed 1:30 as 01:30:00. Write 0:01:30, or 90."
    if fit_if_divided(None) and all(float(time).is_integer() for time in times):
        return "If they count frames, name the columns start_frame and end_frame."
    if fit_if_divided(1000):
        return "If they are milliseconds, name the columns start_ms and end_ms."
    return "Count each time from the beginning of its own file, and check that it is the right one."


def _fits(clip: Clip, info: VideoInfo, scale: float) -> bool:
    return (clip.end or clip.start or 0) * scale <= _limit(info)


def _limit(info: VideoInfo) -> float:
    return info.full_duration + 1 / info.fps + END_SLACK


def _past_end(clip: Clip, info: VideoInfo) -> str | None:
    if clip.start is not None and clip.start >= info.full_duration:
        return f"starts at {clip.start:g} s"
    if clip.end is not None and clip.end > _limit(info):
        return f"ends at {clip.end:g} s"
    return None


def _under_a_frame(clip: Clip, info: VideoInfo) -> bool:
    """One frame's times may have been rounded to milliseconds."""
    return clip.end is not None and clip.end - (clip.start or 0) < 1 / info.fps - 0.0011
