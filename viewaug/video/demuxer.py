"""Moving about in a file's video stream. Times here are seconds on the file's clock."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from viewaug.errors import UserError
from viewaug.video.flv import joined_parts
from viewaug.video.fragments import broken_fragment
from viewaug.video.identity import identity
from viewaug.video.info import check_frame_size
from viewaug.video.packets import PacketTable, demux, has_loose_clock

_WORTH_THREADS = 360
"""Lines. Starting threads for the slices of a smaller picture takes longer than decoding it."""


def open_container(path: Path) -> InputContainer:
    # An absolute path cannot be mistaken for a URL, as "cam:1.mp4" would be.
    name = str(path.absolute())
    try:
        container = av.open(name, "r")
    except av.FFmpegError as error:
        if isinstance(error, OSError) or (end := broken_fragment(path)) is None:
            raise
        return _open_parts(name, [(0, end)])
    if container.format.name.endswith("flv") and (parts := joined_parts(identity(path))):
        container.close()
        return _open_parts(name, parts)
    return container


def _open_parts(name: str, parts: list[tuple[int, int]]) -> InputContainer:
    """These ranges of a file's bytes, as one file."""
    urls = [f"subfile,,start,{start},end,{end},,:{name}" for start, end in parts if start < end]
    return av.open(f"concat:{'|'.join(urls)}" if len(urls) > 1 else urls[0], "r")


class Demuxer:
    """With a `table`, packets are found by their place in the file and take its times."""

    def __init__(self, path: Path, threaded: bool) -> None:
        self.path, self.threaded = path, threaded
        self.table: PacketTable | None = None
        self._open()

    def _open(self) -> None:
        self.container = open_container(self.path)
        stream = self.container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise UserError(
                f"{self.path} holds no video that FFmpeg can decode. Convert it to MP4."
            )
        check_frame_size(self.path, stream.codec_context.width, stream.codec_context.height)
        stream.codec_context.thread_type = "AUTO" if self.threaded else "SLICE"
        if not self.threaded and 0 < stream.codec_context.height < _WORTH_THREADS:
            stream.codec_context.thread_count = 1
        self.stream, self.tick = stream, float(stream.time_base)
        self._packets, self._number = demux(self.container, stream), 0

    def rewind(self) -> None:
        """Only opening a file again is sure to reach its very beginning."""
        self.container.close()
        self._open()

    def seek(self, time: float) -> None:
        """Go to a keyframe near `time`: as a rule the one before it."""
        try:
            if self.table:
                self._go_to_packet(self.table, self.table.keyframe_before(time))
            else:
                self.container.seek(int(time / self.stream.time_base), stream=self.stream)
                self._packets = demux(self.container, self.stream)
        except av.FFmpegError:
            self.rewind()  # Without an index, the only way to a frame is from the beginning.

    def _go_to_packet(self, table: PacketTable, number: int) -> None:
        """Start a packet early, so that the parser is in step by one that can be recognised."""
        placed = np.flatnonzero(table.positions[: number + 1, 0] >= 0)
        found = False
        if len(placed) > 1 and has_loose_clock(self.container):  # Others cannot resume anywhere.
            self._number = int(placed[-1])
            position, size = table.positions[self._number].tolist()
            self.container.seek(int(table.positions[placed[-2], 0]), unsupported_byte_offset=True)
            packets = demux(self.container, self.stream)
            if packet := next((p for p in packets if (p.pos or 0) >= position), None):
                found = (packet.pos, packet.size) == (position, size)
                self._packets = chain([packet], packets)
        if not found:
            self.rewind()
        self._packets, self._number = islice(self._packets, number - self._number, None), number

    def keyframe_before(self, time: float) -> float:
        """Its time, as far as the table or the file's index tells."""
        if self.table:
            return float(self.table.times[self.table.keyframe_before(time)])
        index = self.stream.index_entries
        found = index.search_timestamp(int(time / self.tick))
        return index[found].timestamp * self.tick if found >= 0 else -np.inf

    def packets(self) -> Iterator[av.Packet]:
        """From where the last seek led."""
        if self.table:
            return self._restamped(self.table)
        return self._recounted() if self.container.format.name == "avi" else self._packets

    def _restamped(self, table: PacketTable) -> Iterator[av.Packet]:
        for time, packet in zip(table.times[self._number :], self._packets, strict=False):
            packet.pts = packet.dts = round(time / self.tick)
            yield packet

    def _recounted(self) -> Iterator[av.Packet]:
        """FFmpeg times an AVI by counting packets, and loses count at damage. Its index knows."""
        index = self.stream.index_entries
        for packet in self._packets:
            count = bisect_right(index, packet.pos or 0, key=attrgetter("pos"))
            if count and packet.dts is not None and index[count - 1].size == packet.size:
                skipped = max(index[count - 1].timestamp - packet.dts, 0)
                packet.pts = None if packet.pts is None else packet.pts + skipped
                packet.dts += skipped
            yield packet

    def frames(
        self, on_damage: Callable[[float], None] = lambda _: None
    ) -> Iterator[av.VideoFrame]:
        """Decode as FFmpeg does, past bad packets. `on_damage` is told the time of each."""
        decoder, time = self.stream.codec_context, 0.0
        for packet in chain(self.packets(), [None]):
            if packet is not None and (stamp := stamp_of(packet)) is not None:
                time = stamp * self.tick
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:
                on_damage(time)
                continue
            for frame in frames:
                frame.time_base = self.stream.time_base
                if frame.is_corrupt:
                    on_damage(time if frame.time is None else frame.time)
                yield frame


def stamp_of(packet: av.Packet) -> int | None:
    return packet.dts if packet.pts is None else packet.pts


def ever_earlier(time: float) -> Iterator[float]:
    """`time`, then times before it by growing steps, and last a negative one."""
    step = 1.0
    while time > 0:
        yield time
        time, step = time - step, step * 4
    yield -1.0
