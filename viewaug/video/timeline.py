"""A file's time as a player shows it, from its packets: headers lie or say nothing."""

from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from viewaug.errors import UserError
from viewaug.video.cuts import length_before_cut
from viewaug.video.demuxer import Demuxer, ever_earlier, stamp_of
from viewaug.video.info import DEFAULT_FPS
from viewaug.video.losses import CUT, LATE, Loss
from viewaug.video.pace import busiest_rate, find_gaps, is_even, usual_hold
from viewaug.video.packets import PacketTable, demux, has_loose_clock
from viewaug.video.scans import scanned_once

_STATES_ITS_LENGTH = ("avi", "flv", "matroska", "mov")
_INDEXES_EVERY_FRAME = ("avi", "mov")
_MAX_PLAUSIBLE_FPS = 999  # Browser recordings claim their millisecond clock as a rate.
_MAX_PLAUSIBLE_SECONDS = 1e6  # A recorder that cannot go back to its header leaves a placeholder.
_REORDERED_FRAMES = 2.5


@dataclass(frozen=True)
class Timeline:
    origin: float
    """The time on the file's clock at which a player shows zero."""
    fps: float
    duration: float
    losses: tuple[Loss, ...]
    longest_hold: float
    """Seconds. A frame that stays on show for longer stands in for lost ones."""
    table: PacketTable | None
    even: bool
    """Whether frame `n` appears at `n / fps`."""


class Start(NamedTuple):
    """Players count from the first packet of any stream, whether or not it gives a picture.

    Encoders' own delays leave a lead of a few frames in ordinary files, which nobody labels by.
    """

    time: float
    lead: float

    @classmethod
    def of(cls, container: InputContainer, stream: av.VideoStream, fps: float) -> "Start":
        video = (stream.start_time or 0) * float(stream.time_base or 0)
        start, delay = (container.start_time or 0) / av.time_base, _sound_delay(container, stream)
        if video - start > delay:
            return cls(start, -np.inf)
        if container.format.name == "avi":  # It fills the sound's lead with empty frames.
            frames = max(_REORDERED_FRAMES, stream.codec_context.reorder_depth + 0.5)
            return cls(video, frames / fps + delay)
        return cls(video, _REORDERED_FRAMES / fps)

    def origin(self, shown: float) -> float:
        """The time at which a player shows zero, if the first picture comes at `shown`."""
        return self.time if shown - self.time > self.lead else shown


def first_frame(demuxer: Demuxer) -> av.VideoFrame:
    frame = next(demuxer.frames(), None)
    if frame is None:
        raise UserError(f"{demuxer.path} holds no frames. Copy or record it again.")
    return frame


def measure(demuxer: Demuxer, first: av.VideoFrame) -> Timeline:
    """Most files are read only at their end and in one other place; the rest are read through."""
    stated_fps = stated_rate(demuxer.stream, timed=first.time is not None)
    fps, stated, end = (
        stated_fps or DEFAULT_FPS,
        stated_length(demuxer.container, demuxer.stream),
        np.inf,
    )
    times: np.ndarray | None
    if first.time is None or has_loose_clock(demuxer.container):
        times = _scan(demuxer, fps, adopt=True)
    else:
        tail, end = _tail(demuxer, first.time, stated)
        if stated_fps is None and tail[-1] > tail[0]:
            fps = (len(tail) - 1) / float(tail[-1] - tail[0])
        times = _all_times(demuxer, tail, fps)
    if demuxer.table:
        demuxer.rewind()
        first = first_frame(demuxer)
    shown, last = first.time or 0.0, float((tail if times is None else times)[-1])
    if times is not None:
        times = np.concatenate([[shown], times[times > shown + demuxer.tick / 2]])
        fps = _rate(demuxer.stream, times, fps, first.interlaced_frame)

    origin = Start.of(demuxer.container, demuxer.stream, fps).origin(shown)
    duration = max(last, shown) - origin + 1 / fps
    losses, longest = ([], 0.0) if times is None else find_gaps(times - origin, fps)
    if shown > origin:
        losses.insert(0, Loss(0.0, shown - origin, LATE))
    if end < stated - 3 / fps - _sound_delay(demuxer.container, demuxer.stream):
        losses.append(Loss(duration, duration + stated - end, CUT))
    elif (length := length_before_cut(demuxer.path, demuxer.container.format.name)) is not None:
        losses.append(Loss(duration, max(length - origin, duration + 1 / fps), CUT))
    longest = max(usual_hold(fps), longest + 1 / fps)
    steady = times is None or np.ptp(times * fps - np.arange(len(times))) < 0.5
    even = bool(steady) and shown == origin
    return Timeline(origin, fps, duration, tuple(losses), longest, demuxer.table, even)


def stated_rate(stream: av.VideoStream, timed: bool) -> float | None:
    rates = (stream.average_rate, stream.guessed_rate)
    if not timed:  # A bare stream's average is FFmpeg's default, not a measurement.
        rates = rates[::-1]
    return next((float(r) for r in rates if r and r < _MAX_PLAUSIBLE_FPS), None)


def _rate(stream: av.VideoStream, times: np.ndarray, stated: float, interlaced: bool) -> float:
    """The stated rate, unless reading at it would pass over the frames of a faster stretch."""
    if len(times) < 3:
        return stated
    busiest = busiest_rate(times) / (2 if interlaced else 1)  # A packet may hold one field.
    nominal = float(stream.guessed_rate or 0)
    if abs(nominal - busiest) <= min(1, 0.2 * busiest):
        return nominal if nominal > 1.05 * stated else stated
    return min(busiest, _MAX_PLAUSIBLE_FPS) if busiest > 1.1 * stated + min(1, stated) else stated


def _sound_delay(container: InputContainer, stream: av.VideoStream) -> float:
    """The most seconds that an encoder of sound, or another stream, adds to a file."""
    return 0.15 if len(container.streams) > 1 else float(stream.time_base or 0)


def states_its_length(container: InputContainer) -> bool:
    """Of other formats, FFmpeg estimates it."""
    return container.format.name.startswith(_STATES_ITS_LENGTH)


def stated_length(container: InputContainer, stream: av.VideoStream) -> float:
    stated = (container.duration or 0) / av.time_base
    if container.format.name == "avi":  # FFmpeg shortens a cut AVI's duration to fit.
        stated = stream.frames * float(stream.time_base or 0)
    return stated if stated < _MAX_PLAUSIBLE_SECONDS else 0.0


def _tail(demuxer: Demuxer, shown: float, stated: float) -> tuple[np.ndarray, float]:
    """The sorted times of the last frames, and the time at which a file that may be cut ends."""
    for start in ever_earlier(stated):
        demuxer.seek(shown + start) if start >= 0 else demuxer.rewind()
        times, end, video = [], 0.0, demuxer.stream.index
        for packet in demux(demuxer.container):
            if (stamp := stamp_of(packet)) is None or packet.is_corrupt:
                continue
            base = packet.time_base  # Multiplying by it makes a Fraction, which is slow.
            ticks, second = base.numerator, base.denominator
            end = max(end, (stamp + (packet.duration or 0)) * ticks / second)
            if packet.stream_index == video and not packet.is_discard:
                times.append(stamp * ticks / second)
        if len(times) > 1:
            break
    return np.sort(times or [shown]), end if states_its_length(demuxer.container) else np.inf


def _all_times(demuxer: Demuxer, tail: np.ndarray, fps: float) -> np.ndarray | None:
    """The sorted time of every frame, or None for a file that keeps an even pace.

    An index lists keyframes or all frames. A gap is likeliest where its entries are furthest apart.
    """
    entries, tick = demuxer.stream.index_entries, demuxer.tick
    spots = {(len(entries) - 1) * step // 63 for step in range(64) if len(entries) > 2}
    drift = [entries[spot].timestamp * tick * fps - spot for spot in spots]
    if drift and max(drift) - min(drift) < 0.5 and is_even(tail, fps):
        return None  # Every frame is listed, and on time.
    index = np.array([entry.timestamp for entry in entries]) * tick
    index = index[index <= tail[-1]]
    steps, between = np.diff(index), tail[:0]
    if steps.max(initial=0) > 1.5 / fps:
        between = _times_between(demuxer, *index[steps.argmax() :][:2])
    complete = demuxer.container.format.name.startswith(_INDEXES_EVERY_FRAME)
    if complete and len(steps) and steps.min() >= 0 and len(between) <= 2:
        return np.concatenate([index[index < tail[0] - demuxer.tick / 2], tail])
    if is_even(tail, fps) and is_even(between, fps):
        return None
    return _scan(demuxer, fps, adopt=False)


def _times_between(demuxer: Demuxer, start: float, end: float) -> np.ndarray:
    """Both of them, and the decoding times of the packets that lie between."""
    demuxer.seek(start)
    stamps = (packet.dts * demuxer.tick for packet in demuxer.packets() if packet.dts is not None)
    inside = [time for time in takewhile(lambda time: time < end, stamps) if time > start]
    return np.sort([start, *inside, end])


def _scan(demuxer: Demuxer, fps: float, adopt: bool) -> np.ndarray:
    """The sorted time of every frame. A file whose own clock will not do keeps the table."""
    table = packet_table(demuxer, fps)
    if adopt or table.jumps.size:
        demuxer.table = table
    return np.sort(table.times)


def packet_table(demuxer: Demuxer, fps: float) -> PacketTable:
    demuxer.rewind()
    return scanned_once(
        demuxer.path, lambda: PacketTable.scan(demuxer.container, demuxer.stream, fps)
    )
