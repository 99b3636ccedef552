"""Video files through PyAV: the frame that a player shows at each time."""

import heapq
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, pairwise, takewhile
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from viewaug.errors import UserError
from viewaug.video.demuxer import Demuxer, ever_earlier
from viewaug.video.identity import Identity, identity
from viewaug.video.info import SLACK, VideoInfo, check_frame_size
from viewaug.video.levels import Levels, sample_numbers
from viewaug.video.losses import DAMAGED, MISSING, Loss
from viewaug.video.noted import note_loss
from viewaug.video.picture import Picture, is_raw, raw_values
from viewaug.video.timeline import Timeline, first_frame, measure, packet_table

REORDER_DEPTH = 16
"""The furthest that H.264 and HEVC move a frame from its place in the file."""

_LEADING_FRAMES = 4
"""Those stored after a keyframe that may depend on frames before it."""

T = TypeVar("T")
Timed = tuple[float, av.VideoFrame]


@dataclass
class _Measured:
    """What is worked out once for a file, however many of its segments are read."""

    timeline: Timeline | None = None
    levels: Levels | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=64)
def _measured(_: Identity) -> _Measured:
    return _Measured()


class _DamageInThreads(Exception):
    """Frame threads report a bad packet late, and can drop its sound neighbours."""


class VideoFile:
    """An open video file. Times are seconds as a player shows them."""

    def __init__(self, demuxer: Demuxer) -> None:
        self.path, self._demuxer = demuxer.path, demuxer
        self._reorder = REORDER_DEPTH if demuxer.stream.codec_context.codec.reorder else 0
        first = first_frame(demuxer)
        self.picture = Picture(first, float(demuxer.stream.sample_aspect_ratio or 1))
        check_frame_size(self.path, *self.picture.size)
        self._raw = is_raw(first.format)
        self._held: list[Timed] = []
        self._held_span = (np.inf, -np.inf)
        self._measured = _measured(identity(self.path))
        with self._measured.lock:
            self._measured.timeline = self._measured.timeline or measure(demuxer, first)
        self._timeline = timeline = self._measured.timeline
        demuxer.table = timeline.table
        self.info = VideoInfo(
            *self.picture.size,
            timeline.fps,
            timeline.duration,
            self.picture.stretch,
            timeline.losses,
        )

    def uneven_times(self) -> np.ndarray | None:
        """When each frame appears, or None for an even pace. The file may be read through."""
        if self._timeline.even:
            return None
        demuxer = self._demuxer
        table = demuxer.table or packet_table(demuxer, self.info.fps)
        times = np.sort(table.times) - self._timeline.origin
        return times[times > -demuxer.tick].clip(0)

    def rgb_at(self, times: list[float], size: tuple[int, int]) -> Iterator[np.ndarray]:
        """The uint8 (H,W,3) picture at each of the ascending `times`, at this width and height."""
        levels = self._levels() if self._raw else None
        for frame in self.frames_at(times):
            yield self.picture.rgb(frame, size, levels)

    def _levels(self) -> Levels:
        with self._measured.lock:
            if self._measured.levels is None:
                numbers = sample_numbers(round(self.info.duration * self.info.fps))
                frames = self.frames_at([number / self.info.fps for number in numbers])
                self._measured.levels = Levels.of(map(raw_values, frames))
            return self._measured.levels

    def hold(self, start: float, end: float) -> None:
        """Decode these seconds now, and keep their frames for all later reads."""
        latest = end + SLACK / self.info.fps
        self._held = list(takewhile(lambda timed: timed[0] <= latest, self._frames_from(start)))
        self._held_span = start, end

    def frames_at(self, times: list[float]) -> Iterator[av.VideoFrame]:
        """The frame on show at each of the ascending `times`, as it is stored."""
        start, end = self._held_span
        if self._held and times and start <= times[0] and times[-1] <= end:
            yield from self._shown_at(times, iter(self._held))
            return
        done = 0
        try:
            for run in self._runs(times):
                for frame in self._shown_at(run, self._frames_from(run[0])):
                    yield frame
                    done += 1
        except _DamageInThreads:
            self._demuxer.threaded = False
            self._demuxer.rewind()
            yield from self.frames_at(times[done:])

    def _runs(self, times: list[float]) -> list[list[float]]:
        """Cut `times` wherever a seek would pass over frames that need not be decoded."""
        margin, origin = (self._reorder + 1) / self.info.fps, self._timeline.origin
        if any(later - earlier > 2 * margin for earlier, later in pairwise(times)):
            self._demuxer.seek(origin + times[0])  # Matroska's index is loaded by the first seek.
        runs = [times[:1]] if times else []
        for earlier, time in pairwise(times):
            after, until = origin + earlier + margin, origin + time - margin
            if after < until and self._demuxer.keyframe_before(until) > after:
                runs.append([])
            runs[-1].append(time)
        return runs

    def _frames_from(self, time: float) -> Iterator[Timed]:
        return self._noting_holds(in_display_order(self._decode_from(time), self._reorder), time)

    def _shown_at(self, times: list[float], frames: Iterator[Timed]) -> Iterator[av.VideoFrame]:
        slack = SLACK / self.info.fps
        shown = next(frames, None)
        if shown is None:
            raise UserError(f"{self.path} changed while it was read. Run the command again.")
        coming = next(frames, None)
        for time in times:
            while coming is not None and coming[0] <= time + slack:
                shown, coming = coming, next(frames, None)
            yield shown[1]

    def _noting_holds(self, frames: Iterable[Timed], since: float) -> Iterator[Timed]:
        """Decoders and demuxers drop some damage without a word."""
        step, previous = 1 / self.info.fps, np.inf
        for time, frame in chain(frames, [(self.info.duration, None)]):
            if frame is None and self._demuxer.threaded and time - previous > 1.5 * step:
                raise _DamageInThreads
            if time > since and time - previous > self._timeline.longest_hold:
                note_loss(self.path, self.info.fps, Loss(previous + step, time, MISSING))
            if frame is not None:
                yield time, frame
            previous = time

    def _decode_from(self, time: float) -> Iterator[Timed]:
        """Frames with their timestamps, starting at or before `time`."""
        origin, step = self._timeline.origin, 1 / self.info.fps

        settled = time - step / 2  # A seek upsets the frames that follow it.

        def on_damage(stamp: float) -> None:
            if self._demuxer.threaded:
                raise _DamageInThreads
            if (at := stamp - origin) > settled:
                note_loss(self.path, self.info.fps, Loss(at, at + step, DAMAGED))

        # A seek can land late, and the first frames after it can carry the wrong times.
        latest = time - self._reorder * step
        for start in ever_earlier(latest):
            self._demuxer.seek(origin + start) if start >= 0 else self._demuxer.rewind()
            frames = self._demuxer.frames(on_damage)
            first = next(frames, None)
            if first is None or first.time is None:
                continue
            if start < 0 or first.time - origin <= latest:
                stamp = first.time
                settled = min(settled, stamp - origin + _LEADING_FRAMES * step)
                for frame in chain([first], frames):
                    stamp = stamp + step if frame.time is None else frame.time
                    yield stamp - origin, frame
                return


@contextmanager
def open_video(path: Path, threaded: bool = False) -> Iterator[VideoFile]:
    """Open a video file. Errors while it is decoded also name the file."""
    if not path.is_file():
        raise UserError(f"{path} does not exist. Check the path.")
    try:
        demuxer = Demuxer(path, threaded)
        try:
            yield VideoFile(demuxer)
        finally:
            demuxer.container.close()
    except av.FFmpegError as error:
        raise UserError(
            f"{path} is empty, damaged or not a video ({error.strerror}). "
            "Copy it again, or convert it to MP4."
        ) from error


def in_display_order(frames: Iterable[tuple[float, T]], depth: int) -> Iterator[tuple[float, T]]:
    """Sort the timestamps and leave the frames be.

    Decoders emit frames in display order, but AVI stamps them in storage order: 1, 2, 4, 3, 6, 5.
    """
    times: list[float] = []
    waiting: deque[T] = deque()
    for time, frame in frames:
        heapq.heappush(times, time)
        waiting.append(frame)
        if len(waiting) > depth:
            yield heapq.heappop(times), waiting.popleft()
    yield from zip(sorted(times), waiting, strict=True)
