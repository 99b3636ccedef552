"""Video files through PyAV: a length that can be trusted, and frames at the right times."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import cast

import av
from av.container import InputContainer

from viewaug.errors import UserError
from viewaug.video.info import DEFAULT_FPS, SLACK, VideoInfo, check_frame_size

REORDER_DEPTH = 16
"""The furthest that H.264 and HEVC move a frame from its place in the file."""

_STATES_ITS_LENGTH = ("avi", "matroska", "mov")
_MAX_PLAUSIBLE_FPS = 999  # Browser recordings claim their millisecond clock as a rate.


class VideoFile:
    """An open video file. Times are seconds from its first frame."""

    def __init__(self, path: Path, container: InputContainer, threaded: bool) -> None:
        self.path = path
        self._container = container
        self._thread_type = "AUTO" if threaded else "SLICE"
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise UserError(f"{path} holds no video that FFmpeg can decode. Convert it to MP4.")
        self._stream = stream
        check_frame_size(path, stream.codec_context.width, stream.codec_context.height)
        stream.codec_context.thread_type = self._thread_type
        self._reorder = REORDER_DEPTH if stream.codec_context.codec.reorder else 0
        first = next(container.decode(stream), None)
        if first is None:
            raise UserError(f"{path} holds no frames. Copy or record it again.")
        self._timed = first.time is not None  # A bare stream has no timestamps, and cannot seek.
        self._origin = first.time or 0.0
        self.quarter_turns = round(first.rotation / 90) % 4
        """Anticlockwise turns that make a decoded frame upright."""
        size = (
            (first.height, first.width) if self.quarter_turns % 2 else (first.width, first.height)
        )
        self.info = VideoInfo(*size, *self._measure())

    def frames_at(self, times: list[float]) -> Iterator[av.VideoFrame]:
        """The frame on show at each of the ascending `times`."""
        for run in self._runs(times):
            yield from self._decode_run(run)

    def _runs(self, times: list[float]) -> list[list[float]]:
        """Cut `times` wherever a seek would pass over frames that need not be decoded."""
        margin = (self._reorder + 1) / self.info.fps
        runs = [times[:1]] if times else []
        for earlier, time in pairwise(times):
            if self._keyframe_between(earlier + margin, time - margin):
                runs.append([])
            runs[-1].append(time)
        return runs

    def _keyframe_between(self, after: float, until: float) -> bool:
        """As far as the file's index tells. It only saves work: seeks are checked."""
        if not self._timed or until <= after:
            return False
        index, tick = self._stream.index_entries, self._stream.time_base
        found = index.search_timestamp(int((until + self._origin) / tick))
        return found >= 0 and index[found].timestamp * tick - self._origin > after

    def _decode_run(self, times: list[float]) -> Iterator[av.VideoFrame]:
        slack = SLACK / self.info.fps
        frames = _in_display_order(self._decode_from(times[0]), self._reorder)
        shown = next(frames, None)
        if shown is None:
            raise UserError(f"{self.path} is damaged at {times[0]:.1f} s. Copy it again.")
        coming = next(frames, None)
        for time in times:
            while coming is not None and coming[0] <= time + slack:
                shown, coming = coming, next(frames, None)
            yield shown[1]

    def _measure(self) -> tuple[float, float]:
        """Rate and duration, from the file's last packets: headers lie or say nothing."""
        stream, container = self._stream, self._container
        rates = (stream.average_rate, stream.guessed_rate)
        if not self._timed:  # A bare stream's average is FFmpeg's default, not a measurement.
            rates = rates[::-1]
        fps = next((float(r) for r in rates if r and r < _MAX_PLAUSIBLE_FPS), None)
        if not self._timed:
            with _open(self.path) as again:
                count = sum(packet.size > 0 for packet in again.demux(video=0))
            return fps or DEFAULT_FPS, count / (fps or DEFAULT_FPS)

        stated = (container.duration or 0) / av.time_base
        if container.format.name == "avi":  # FFmpeg shortens a cut AVI's duration to fit.
            stated = float(stream.frames * stream.time_base)
        times, file_end = self._tail(stated)
        if fps is None:
            span = times[-1] - times[0]
            fps = (len(times) - 1) / span if span else DEFAULT_FPS
        if container.format.name.startswith(_STATES_ITS_LENGTH) and file_end < stated - 3 / fps:
            raise UserError(
                f"{self.path} is cut short: it should last {stated:.2f} s but ends at "
                f"{file_end:.2f} s. Copy it again, or keep what is there with "
                "`ffmpeg -i FILE -c copy NEW_FILE`."
            )
        return fps, max(times[-1] - self._origin, 0) + 1 / fps

    def _tail(self, stated: float) -> tuple[list[float], float]:
        """The sorted times of the last frames, and the time at which the last stream ends."""
        for start in _ever_earlier(stated):
            self._seek(start)
            times, end = [], 0.0
            for packet in self._container.demux():
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is None or packet.is_corrupt:
                    continue
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
                if packet.stream_index == self._stream.index and not packet.is_discard:
                    times.append(float(stamp * packet.time_base))
            if len(times) > 1:
                break
        return sorted(times) or [self._origin], end

    def _decode_from(self, time: float) -> Iterator[tuple[float, av.VideoFrame]]:
        """Frames with their timestamps, starting at or before `time`."""
        if not self._timed:
            with _open(self.path) as again:
                for number, frame in enumerate(again.decode(video=0)):
                    yield number / self.info.fps, frame
            return
        # A seek can land late, and the first frames after it can carry the wrong times.
        latest = time - self._reorder / self.info.fps
        for start in _ever_earlier(latest):
            self._seek(start)
            frames = self._container.decode(self._stream)
            first = next(frames, None)
            if first is None or first.time is None:
                continue
            if start < 0 or first.time - self._origin <= latest:
                stamp, step = first.time, 1 / self.info.fps
                for frame in chain([first], frames):
                    stamp = stamp + step if frame.time is None else frame.time
                    yield stamp - self._origin, frame
                return

    def _seek(self, time: float) -> None:
        """Go to the keyframe before `time`. Negative times mean the file's very beginning."""
        if time >= 0:
            try:
                stamp = int((time + self._origin) / self._stream.time_base)
                return self._container.seek(stamp, stream=self._stream)
            except av.FFmpegError:
                pass  # Without an index, the only way to a frame is from the beginning.
        index = self._stream.index
        self._container.close()
        self._container = _open(self.path)
        self._stream = cast(av.VideoStream, self._container.streams[index])
        self._stream.codec_context.thread_type = self._thread_type


@contextmanager
def open_video(path: Path, threaded: bool = False) -> Iterator[VideoFile]:
    """Open a video file. Errors while it is decoded also name the file."""
    if not path.is_file():
        raise UserError(f"{path} does not exist. Check the path.")
    try:
        with _open(path) as container:
            video = VideoFile(path, container, threaded)
            try:
                yield video
            finally:
                video._container.close()
    except av.FFmpegError as error:
        raise UserError(
            f"{path} is empty, damaged or not a video ({error.strerror}). "
            "Copy it again, or convert it to MP4."
        ) from error


def _open(path: Path) -> InputContainer:
    # An absolute path cannot be mistaken for a URL, as "cam:1.mp4" would be.
    return av.open(str(path.absolute()), "r")


def _ever_earlier(time: float) -> Iterator[float]:
    """`time`, then times before it by growing steps, and last a negative one."""
    step = 1.0
    while time > 0:
        yield time
        time, step = time - step, step * 4
    yield -1.0


def _in_display_order(
    frames: Iterable[tuple[float, av.VideoFrame]], depth: int
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Sort the timestamps and leave the frames be.

    Decoders emit frames in display order, but AVI stamps them in storage order: 1, 2, 4, 3, 6, 5.
    """
    times: list[float] = []
    waiting: deque[av.VideoFrame] = deque()
    for time, frame in frames:
        heapq.heappush(times, time)
        waiting.append(frame)
        if len(waiting) > depth:
            yield heapq.heappop(times), waiting.popleft()
    yield from zip(sorted(times), waiting, strict=True)
