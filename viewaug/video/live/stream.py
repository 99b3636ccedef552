"""A stream from its first connection to its end. A lost camera is dialled again."""

import math
from collections.abc import Iterator
from contextlib import closing
from time import monotonic, sleep

from viewaug.errors import UserError
from viewaug.terminal import say
from viewaug.video.live.connection import POLL, Connection, Header
from viewaug.video.live.decoding import Decoding
from viewaug.video.live.pictures import Frame, Gap, Pictures
from viewaug.video.live.source import Source

LOST = "the connection was lost"

TIMEOUT = 10.0
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
"""Seconds before dialling again. They double, until a connection has lasted for the longest."""


class Stream:
    """Iterate once. A source that fails raises `UserError` after its last picture."""

    def __init__(
        self,
        source: Source,
        max_fps: float,
        short_side: int | None = None,
        timeout: float = TIMEOUT,
        retry: float = math.inf,
    ) -> None:
        """A camera is lost after `timeout` silent seconds, and given up `retry` seconds later."""
        self.source, self._timeout, self._retry = source, timeout, retry
        self._pictures = Pictures(source.name, max_fps, short_side)
        self._stopped, self._wait = False, FIRST_WAIT

    @property
    def end(self) -> float:
        """At a gap or the end, the time up to which there were pictures."""
        return self._pictures.end

    def stop(self) -> None:
        """End the iteration soon. Another thread or a signal's handler may call it."""
        self._stopped = True

    def __iter__(self) -> Iterator[Frame | Gap]:
        pictures, lost_at = self._pictures, monotonic()
        connection: Connection | None = self._connect()
        while connection and (header := connection.header):
            opened, end, decoding = monotonic(), pictures.end, Decoding(connection, header)
            with closing(connection):
                say(f"Watching {self.source.name}")
                yield from pictures.of(decoding, header)
            if self._stopped:
                break
            if not header.live or not pictures.end:
                return self._require_whole(header, connection.fault, decoding.cut)
            if pictures.end > end:
                lost_at = monotonic()
                self._wait = FIRST_WAIT if lost_at - opened > LONGEST_WAIT else self._wait
            yield from pictures.begin_gap(LOST)
            fault = connection.fault or "the stream ended"
            news = f"Lost {self.source.name} at {pictures.end:.1f} s: {fault}."
            connection = self._reconnect(news, lost_at + self._retry)
        yield from pictures.end_gap(pictures.clock.now())
        if not self._stopped:
            raise UserError(f"{self.source.name} did not come back within {self._retry:g} s.")

    def _connect(self) -> Connection:
        return Connection(self.source, self._timeout, lambda: self._stopped)

    def _reconnect(self, news: str, deadline: float) -> Connection | None:
        while (left := deadline - monotonic()) > 0:
            wait, self._wait = min(self._wait, left), min(2 * self._wait, LONGEST_WAIT)
            say(f"{news} Trying again in {wait:.2g} s.")
            until = monotonic() + wait
            while monotonic() < until:
                if self._stopped:
                    return None
                sleep(POLL)
            try:
                return self._connect()
            except UserError as error:
                news = str(error)
        say(news)
        return None

    def _require_whole(self, header: Header, fault: str | None, cut: bool) -> None:
        name, end = self.source.name, self._pictures.end
        if not end:
            raise UserError(f"No frame could be read from {name}: {fault or 'it holds none'}.")
        if end < header.length - 0.1 - 3 / header.fps:
            fault = f"it is cut short, and should last {header.length:.2f} s"
        if fault or cut:
            cause = "it ends in the middle of a frame" if cut else fault
            raise UserError(f"Reading {name} stopped at {end:.2f} s: {cause}.")
