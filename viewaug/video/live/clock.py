"""A stream's time, worked out as it comes: of each frame, and how far behind the reader is."""

import math
from time import monotonic

from viewaug.video.live.connection import Arrival, Header
from viewaug.video.packets import MAX_STEP_BACK, MAX_STEP_FORWARD


class Clock:
    """Seconds from the stream's start, as a player counts them. They run on across connections.

    Timestamps say how much time has passed. Where they are missing or set anew, the wall clock
    says it for a live stream, and the rate for a recording.
    """

    def __init__(self) -> None:
        self._time: float | None = None
        self._arrived = monotonic()
        self._offset: float | None = None
        self._restarted = False

    def restart(self) -> None:
        """The next timestamp has nothing to do with the last."""
        self._offset, self._restarted = None, True

    def now(self) -> float:
        """Of a live stream."""
        return (self._time or 0.0) + monotonic() - self._arrived

    def time_of(self, stamp: float, arrived: float, header: Header) -> float:
        """For each frame in turn, from its timestamp in seconds or NaN, and its arrival."""
        timed = header.timed and not math.isnan(stamp)
        jumped = timed and self._offset is not None
        if self._time is None:
            time = stamp - header.start.origin(stamp) if timed and not header.live else 0.0
        elif timed and self._follows(stamp, header):
            time = stamp + (self._offset or 0.0)
        elif header.live and (self._restarted or not header.timed or jumped):
            time = self._time + arrived - self._arrived
        else:  # The first frame over RTSP has no timestamp.
            time = self._time + 1 / header.fps
        if timed:
            self._offset = time - stamp
        self._time, self._arrived = max(time, self._time or 0.0), arrived
        self._restarted = False
        return self._time

    def _follows(self, stamp: float, header: Header) -> bool:
        if self._offset is None or self._time is None:
            return False
        step = stamp + self._offset - self._time
        return step >= -MAX_STEP_BACK and (step <= MAX_STEP_FORWARD or not header.loose)


class Lag:
    """The seconds by which a live stream's reader is behind.

    A packet's wait would overstate it, since a server may send many seconds at once. So the lag
    grows only while reading takes longer than the footage that is read.
    """

    def __init__(self, header: Header) -> None:
        self._header, self._seconds = header, 0.0
        self._last: tuple[float, float | None] = monotonic(), None

    def at(self, arrival: Arrival) -> float:
        """For each packet in turn, as it is taken."""
        header, now, dts = self._header, monotonic(), arrival.packet.dts
        stamp = (None if dts is None else dts * header.tick) if header.timed else arrival.time
        (then, before), self._last = self._last, (now, stamp)
        footage = 1 / header.fps if stamp is None or before is None else stamp - before
        behind = self._seconds + now - then - min(max(footage, 0), MAX_STEP_FORWARD)
        self._seconds = min(max(behind, 0), now - arrival.time) if header.live else 0.0
        return self._seconds
