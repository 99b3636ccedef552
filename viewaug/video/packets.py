"""Every packet of a file whose clock cannot be trusted, and the time at which a player shows it."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import av
import numpy as np
from av.container import InputContainer
from av.format import Flags

# In seconds. FFmpeg's own limits, past which a broadcast stream's clock counts as set anew.
MAX_STEP_BACK, MAX_STEP_FORWARD = 0.1, 10.0
_MAX_REORDERING = 2.0
_UNTIMED_IN_AVI = ("h264", "hevc")
"""An AVI stores no times of display, and for these codecs FFmpeg cannot work them out."""
_PARSER_DELAY = 3  # A packet comes out once the next has begun, after the sound between them.


def demux(container: InputContainer, *streams: av.stream.Stream) -> Iterator[av.Packet]:
    """The packets that hold data, up to the file's end or to damage that cannot be read past."""
    return retimed(_readable(container, streams), container)


def retimed(packets: Iterator[av.Packet], container: InputContainer) -> Iterator[av.Packet]:
    """With a player's times where FFmpeg guesses them wrongly."""
    if container.format.name == "avi":
        for video in container.streams.video:
            if video.codec_context and video.codec_context.name in _UNTIMED_IN_AVI:
                packets = _timed_as_decoded(packets, video)
    return packets


def _readable(
    container: InputContainer, streams: tuple[av.stream.Stream, ...]
) -> Iterator[av.Packet]:
    with suppress(av.FFmpegError):
        yield from filter(attrgetter("size"), container.demux(*streams))


def _timed_as_decoded(packets: Iterator[av.Packet], video: av.VideoStream) -> Iterator[av.Packet]:
    """A player shows a frame at the time of the packet on which the decoder lets go of it.

    FFmpeg takes that for the next packet, whatever the decoder's delay, which shows once the rate
    varies. The last frames, which no packet follows, keep the quickest of the last steps.
    """
    index, delay = video.index, video.codec_context.reorder_depth
    waiting: deque[av.Packet] = deque()
    times: deque[int] = deque(maxlen=delay + 2)
    for packet in packets:
        if packet.stream_index != index or packet.dts is None:
            yield packet
            continue
        waiting.append(packet)
        times.append(packet.dts)
        if len(waiting) > delay:
            waiting[0].pts = times[-1]
            yield waiting.popleft()
    step = min((later - earlier for earlier, later in pairwise(times)), default=1)
    for count, packet in enumerate(waiting, 1):
        packet.pts = times[-1] + count * step
        yield packet


def has_loose_clock(container: InputContainer) -> bool:
    """MPEG's streams and joined files may set their clock anew, and bare streams have none."""
    loose = container.format.flags & (Flags.ts_discont.value | Flags.no_timestamps.value)
    return bool(loose) or container.name.startswith("concat:")


@dataclass(frozen=True)
class PacketTable:
    """A video stream's packets in the order of the file."""

    times: np.ndarray
    """Float64 (N,) seconds on a clock that runs evenly, and starts where the file's does."""
    positions: np.ndarray
    """Int64 (N,2): the byte at which each starts, or -1 where that is not told, and its size."""
    keyframes: np.ndarray
    """The numbers of the packets at which decoding can start."""
    keyframe_times: np.ndarray
    jumps: np.ndarray
    """The numbers of the packets after which the file's own clock was set anew."""

    @classmethod
    def scan(cls, container: InputContainer, stream: av.VideoStream, fps: float) -> "PacketTable":
        """Read a newly opened file through, without decoding it."""
        pts, dts, lengths, heard, positions, sizes, keys = np.fromiter(
            _rows(container, stream), np.dtype((float, 7))
        ).T
        tick = float(stream.time_base)
        pts, dts, lengths = pts * tick, dts * tick, np.where(lengths > 0, lengths * tick, 1 / fps)
        loose = has_loose_clock(container)
        limits = (MAX_STEP_BACK, MAX_STEP_FORWARD) if loose else (_MAX_REORDERING, np.inf)
        clock, shift = _even_clock(dts, lengths, heard, *limits)
        times = _display_times(pts + shift, clock, lengths)
        keyframes = np.flatnonzero(keys)
        return cls(
            times,
            np.stack([positions, sizes], axis=1).astype(np.int64),
            keyframes,
            np.maximum.accumulate(times[keyframes]),
            np.flatnonzero(np.diff(shift)),
        )

    def keyframe_before(self, time: float) -> int:
        """The number of the last keyframe at or before `time`, or else of the first packet."""
        count = np.searchsorted(self.keyframe_times, time, side="right")
        return int(self.keyframes[count - 1]) if count else 0


def _rows(container: InputContainer, stream: av.VideoStream) -> Iterator[tuple[float | None, ...]]:
    """Each packet's facts, with the seconds of sound that came before it."""
    index, heard = stream.index, 0.0
    sound = container.streams.audio[:1]
    tick = float(sound[0].time_base) if sound else 0.0
    for p in demux(container, stream, *sound):
        if p.stream_index == index:
            position = -1 if p.pos is None else p.pos
            yield p.pts, p.dts, p.duration, heard, position, p.size, p.is_keyframe
        else:
            heard += (p.duration or 0) * tick


def _even_clock(
    dts: np.ndarray, lengths: np.ndarray, heard: np.ndarray, back: float, forward: float
) -> tuple[np.ndarray, np.ndarray]:
    """Decoding times with the blanks filled and the jumps closed, and the shift that closes them.

    A gap through which the sound plays on is time that passed, however long it is.
    """
    elapsed = np.cumsum(lengths) - lengths
    stamped = np.flatnonzero(~np.isnan(dts))
    if not len(stamped):
        return elapsed, np.zeros_like(elapsed)
    ahead = (dts - elapsed)[stamped]
    steps = np.diff(ahead)
    sounded = heard[stamped[1:]] - heard[np.maximum(stamped[:-1] - _PARSER_DELAY, 0)]
    jumped = (np.diff(dts[stamped]) < -back) | (steps - sounded > forward)
    shifts = np.concatenate([[0], -np.cumsum(steps * jumped)])
    latest = np.maximum(np.searchsorted(stamped, np.arange(len(dts)), side="right") - 1, 0)
    return elapsed + (ahead + shifts)[latest], shifts[latest]


def _display_times(pts: np.ndarray, clock: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The packets' own times if all have a sound one, and else the clock's, in storage order."""
    delays = pts - clock
    sound = np.abs(delays) < MAX_STEP_FORWARD + np.diff(clock).max(initial=0)
    if not sound.all():
        return clock + next(iter(delays[sound]), 0.0)
    order = np.argsort(pts, kind="stable")
    repeated = order[1:][np.diff(pts[order]) == 0]  # FFmpeg's guess at a blank can be taken.
    pts[repeated] += lengths[repeated]
    return pts
