"""One opening of a stream. A thread receives its packets, so that none waits in the network."""

import errno
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from queue import Empty, Full, Queue
from time import monotonic
from typing import NamedTuple

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Discard

from viewaug.errors import UserError
from viewaug.terminal import say
from viewaug.video.info import DEFAULT_FPS
from viewaug.video.live.source import Source
from viewaug.video.pace import SLOW_FPS
from viewaug.video.packets import has_loose_clock, retimed
from viewaug.video.timeline import Start, stated_length, stated_rate, states_its_length

POLL = 0.05
"""Seconds between looks at whether to stop."""

_READ_AHEAD = 64
_MOST_WAITING = 256 * 2**20
"""Bytes of a live stream's packets. Past this, new ones are dropped until those are taken."""
_PACKET_OVERHEAD = 1024


@dataclass(frozen=True)
class Header:
    """What is known of a stream once it is open."""

    decoder: av.VideoCodecContext
    format: str
    tick: float
    """Seconds in a unit of its timestamps."""
    fps: float
    pixel_aspect: float
    start: Start
    length: float
    """The seconds that a recording says it lasts, or 0."""
    live: bool
    timed: bool
    """Whether it has timestamps of its own. For the others FFmpeg makes some up."""
    loose: bool
    """Whether its clock may be set anew at any packet."""

    @classmethod
    def of(cls, container: InputContainer, stream: av.VideoStream, live: bool) -> "Header":
        timed = not container.format.flags & Flags.no_timestamps.value
        fps = stated_rate(stream, timed) or DEFAULT_FPS
        if fps < SLOW_FPS:  # It may be the average of a recorder that speeds up when things move.
            fps = max(fps, min(float(stream.guessed_rate or 0), DEFAULT_FPS))
        alone = len(container.streams) == 1  # Sound may outlast the picture.
        return cls(
            stream.codec_context,
            container.format.name,
            float(stream.time_base or 1 / fps),
            fps,
            float(stream.sample_aspect_ratio or 1),
            Start.of(container, stream, fps),
            stated_length(container, stream) if alone and states_its_length(container) else 0.0,
            live,
            timed,
            live or has_loose_clock(container),
        )


class Arrival(NamedTuple):
    packet: av.Packet
    time: float
    """When it was received, on the monotonic clock."""
    after_loss: bool
    """Whether the packets before it were dropped."""


class _End(NamedTuple):
    fault: str | None


class Connection:
    """Raises `UserError` if the source cannot be opened. Close it when done."""

    def __init__(self, source: Source, timeout: float, stopped: Callable[[], bool]) -> None:
        self.source, self._timeout, self._stopped = source, timeout, stopped
        self.fault: str | None = None
        """Why its packets ended, if that was not the stream's own end."""
        self._queue: Queue[Header | Arrival | _End] = Queue(_READ_AHEAD)
        self._received = self._taken = 0  # Bytes. Each has one thread that writes it.
        self._closed, self._heard = False, monotonic()
        threading.Thread(target=self._receive, name="viewaug stream", daemon=True).start()
        first = self._next()
        self.header = first if isinstance(first, Header) else None
        """None if it was stopped before the stream opened."""
        if isinstance(first, _End) and first.fault:
            raise UserError(f"Cannot open {source.name}: {first.fault}.")

    def close(self) -> None:
        self._closed = True

    def arrivals(self) -> Iterator[Arrival]:
        """Until the stream ends, or is stopped."""
        while isinstance(item := self._next(), Arrival):
            self._taken += item.packet.size + _PACKET_OVERHEAD
            yield item
        self.fault = item.fault if isinstance(item, _End) else None

    def _next(self) -> Header | Arrival | _End:
        warn_at = monotonic() + self._timeout if self.source.kind != "url" else None
        try:
            while not self._stopped():
                with suppress(Empty):
                    return self._queue.get(timeout=POLL)
                if warn_at and monotonic() > warn_at:
                    name = self.source.name
                    say(f"No frame has come from {name} for {self._timeout:g} s. Still waiting.")
                    warn_at = None
        except BaseException:
            self.close()
            raise
        self.close()
        return _End(None)

    def _receive(self) -> None:
        fault: str | None = "it could not be read"
        try:
            with self.source.open(self._timeout) as container:
                fault = self._demux(container)
        except av.FFmpegError as error:
            hung_up = error.errno == errno.EIO and self.source.kind == "url"
            fault = "the connection was closed" if hung_up else error.strerror
        finally:
            if self._timed_out():
                fault = f"nothing came for {self._timeout:g} s"  # FFmpeg calls it many things.
            self._put(_End(fault))

    def _timed_out(self) -> bool:
        return self.source.kind == "url" and monotonic() - self._heard >= self._timeout

    def _demux(self, container: InputContainer) -> str | None:
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            return "it holds no video that FFmpeg can decode"
        for other in container.streams:  # Sound that plays on would hide a stalled picture.
            other.discard = Discard.default if other.index == stream.index else Discard.all
        header, dropped = Header.of(container, stream, self.source.is_live(container)), False
        if header.live:
            self._queue.maxsize = 0
        self._put(header)
        self._heard = monotonic()
        for packet in retimed(container.demux(stream), container):
            # After a timeout, FFmpeg would give what it held back.
            if self._closed or self._stopped() or self._timed_out():
                break
            if not packet.size:
                continue
            if header.live and self._received - self._taken > _MOST_WAITING:
                dropped = True
            else:
                self._received += packet.size + _PACKET_OVERHEAD
                self._put(Arrival(packet, monotonic(), dropped))
                dropped = False
            self._heard = monotonic()
        return None

    def _put(self, item: Header | Arrival | _End) -> None:
        while not (self._closed or self._stopped()):
            with suppress(Full):
                return self._queue.put(item, timeout=POLL)
