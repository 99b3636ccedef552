"""From a connection's packets to its frames, less those that a live reader has no time for."""

from collections.abc import Iterator
from typing import NamedTuple

import av

from viewaug.video.live.clock import Lag
from viewaug.video.live.connection import Connection, Header

BEHIND, CAUGHT_UP = 2.0, 0.25
"""Seconds of lag from which frames are dropped, and down to which."""
FAR_BEHIND = 6.0
"""From this lag they are not decoded either, which loses the rest up to the next keyframe."""

_ONE_CORE = 1920 * 1200
"""The pixels that one core decodes in time. Frame threads hold frames back, and hide damage."""


class Decoded(NamedTuple):
    frame: av.VideoFrame
    arrived: float
    lag: float
    after_drop: bool
    """Whether the frames before it were dropped to keep up."""


class Decoding:
    """Damaged frames are left out."""

    def __init__(self, connection: Connection, header: Header) -> None:
        self._connection, self._header = connection, header
        self.cut = False
        """Whether the last packet so far was not a whole frame."""
        decoder = header.decoder
        decoder.thread_type = "AUTO" if decoder.width * decoder.height > _ONE_CORE else "SLICE"

    def __iter__(self) -> Iterator[Decoded]:
        lags, arrived, lag = Lag(self._header), 0.0, 0.0
        skipping = dropping = dropped = False
        for arrival in self._connection.arrivals():
            arrived, lag = arrival.time, lags.at(arrival)
            skipping |= arrival.after_loss or lag > FAR_BEHIND
            if skipping:
                if lag > BEHIND or not arrival.packet.is_keyframe:
                    continue
                self._header.decoder.flush_buffers()
                skipping, dropping, dropped = False, False, True
            dropping = lag > (CAUGHT_UP if dropping else BEHIND)
            dropped |= dropping
            self.cut = arrival.packet.is_corrupt
            for frame in self._decode(arrival.packet):
                if not dropping:
                    yield Decoded(frame, arrived, lag, dropped)
                    dropped = False
        if not (skipping or dropping):
            yield from (Decoded(frame, arrived, lag, False) for frame in self._decode(None))

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self._header.decoder.decode(packet)
        except av.FFmpegError:
            self.cut = True
            return []
        self.cut |= any(frame.is_corrupt for frame in frames)
        return [frame for frame in frames if not frame.is_corrupt]
