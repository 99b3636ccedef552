"""Checking clips against their files before any training, so that all faults show at once."""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import compress
from pathlib import Path

from viewaug.data.calibration import Calibration
from viewaug.data.clip import Clip, Intrinsics
from viewaug.data.frozen import moving_parts
from viewaug.data.survey.probes import Probed, Stream, Survey
from viewaug.data.survey.segments import lies_in, misfit, require_seconds
from viewaug.errors import UserError
from viewaug.terminal import bulleted, report_left_out
from viewaug.video.info import VideoInfo
from viewaug.video.losses import Loss, report_losses


class BadRows(UserError):
    """Raised by a reader that found faults. It carries the clips that were sound."""

    def __init__(self, faults: list[str], clips: list[Clip]) -> None:
        super().__init__(f"{len(faults):,} bad rows or files:{bulleted(faults)}")
        self.faults, self.clips = faults, clips


def has_streams(clip: Clip, streams: Collection[str]) -> bool:
    """A clip without colour has its depth in the place of its video."""
    if "depth" in streams and clip.depth is None:
        return False
    return "rgb" not in streams or clip.depth is None or clip.video != clip.depth


def verify(
    clips: list[Clip], streams: Collection[str], survey: Survey
) -> tuple[list[Clip], list[str]]:
    """The sound clips, and a message for each fault in the others.

    Clips are cut around what their files have lost, which is reported and is no fault.
    """
    colours, depths = (_infos(clips, stream, streams, survey) for stream in ("rgb", "depth"))
    if any(clip.start or clip.end for clip in clips):
        firsts = zip(clips, colours if "rgb" in streams else depths, strict=True)
        require_seconds([(clip, info) for clip, info in firsts if isinstance(info, VideoInfo)])
    sound: list[Clip] = []
    faults: list[str] = []
    lost: list[Clip] = []
    losses: dict[str, tuple[Loss, ...]] = {}
    for clip, colour, depth in zip(clips, colours, depths, strict=True):
        if _is_intact(clip, colour) and _is_intact(clip, depth):
            sound.append(clip)
            continue
        files = [(str(path), i) for path, i in ((clip.video, colour), (clip.depth, depth)) if i]
        losses |= {path: i.losses for path, i in files if isinstance(i, VideoInfo) and i.losses}
        problems = [i if isinstance(i, str) else misfit(clip, path, i) for path, i in files]
        if any(problems):
            faults += map(clip.blamed, filter(None, problems))
            continue
        parts = [clip]
        for info in (i for _, i in files if isinstance(i, VideoInfo)):
            parts = [p for part in parts for p in moving_parts(part, info.losses, info.duration)]
        sound += parts
        lost += [] if parts else [clip]
    report_losses(dict(sorted(losses.items())))
    report_left_out(lost, "clips that lie wholly in lost stretches")
    return sound, list(dict.fromkeys(faults))


def intrinsics_of(clips: list[Clip], survey: Survey, calibration: Calibration) -> list[Intrinsics]:
    """For the colour video of each clip that `verify` has passed."""
    return list(map(cache(calibration.at), _readable(survey.infos(clips, "rgb"))))


def durations(clips: list[Clip], streams: Collection[str], survey: Survey) -> list[float]:
    """The seconds of each clip that `verify` has passed."""
    infos = _readable(survey.infos(clips, "rgb" if "rgb" in streams else "depth"))
    return [
        (min(clip.end, info.duration) if clip.end else info.duration) - (clip.start or 0)
        for clip, info in zip(clips, infos, strict=True)
    ]


def sources_of(clip: Clip, streams: Collection[str]) -> dict[Stream, Path]:
    """The files that a run on these streams reads."""
    sources: dict[Stream, Path] = {"rgb": clip.video} if "rgb" in streams else {}
    if clip.depth is not None and ("depth" in streams or clip.depth_registered):
        sources["depth"] = clip.depth
    return sources


def _infos(
    clips: list[Clip], stream: Stream, streams: Collection[str], survey: Survey
) -> Sequence[Probed | None]:
    """None for a clip whose file of this stream is not read."""
    if stream == "rgb":
        reads = [stream in streams] * len(clips)
    else:
        reads = [clip.depth is not None and stream in sources_of(clip, streams) for clip in clips]
    read = list(compress(clips, reads))
    infos = survey.infos(read, stream)
    found = iter(survey.infos(read, stream) if survey.add_noted_losses(stream) else infos)
    return [next(found) if is_read else None for is_read in reads]


def _is_intact(clip: Clip, info: Probed | None) -> bool:
    """Whether there is nothing to say of the clip in this file, as is true of nearly all."""
    if not isinstance(info, VideoInfo):
        return info is None
    return not info.losses and lies_in(clip, info)


def _readable(infos: list[Probed]) -> list[VideoInfo]:
    return [info for info in infos if isinstance(info, VideoInfo)]
