"""What a user may name as a stream, and how FFmpeg opens it."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Literal

import av
from av.container import InputContainer

from viewaug.errors import UserError
from viewaug.video.urls import is_url, redacted

Named = str | int | os.PathLike[str] | IO[bytes]
"""A URL; a capture device's path or number; a file; `-` for standard input; or an open pipe."""

_PROMPT = {"analyzeduration": "1000000", "fpsprobesize": "3"}
"""By default FFmpeg studies some streams for five seconds before it gives a frame."""


@dataclass(frozen=True)
class Source:
    kind: Literal["url", "device", "pipe"]
    """A file counts as a pipe."""
    name: str
    """For messages. It holds no password."""
    address: str = field(repr=False)

    @classmethod
    def of(cls, named: Named) -> "Source":
        if isinstance(named, str | int | os.PathLike):
            return cls._of_text(str(named) if isinstance(named, int) else os.fspath(named))
        try:
            return cls("pipe", "the pipe", f"pipe:{named.fileno()}")
        except (AttributeError, OSError, ValueError):
            raise UserError(
                "A stream is a URL, a capture device, a file or an open pipe, "
                f"and this is a {type(named).__name__}."
            ) from None

    @classmethod
    def _of_text(cls, text: str) -> "Source":
        if text == "-":
            if sys.stdin.isatty():
                raise UserError("- reads standard input, and nothing is piped into it.")
            return cls.of(sys.stdin.buffer)
        if is_url(text):
            scheme, _, rest = text.partition(":")
            return cls("url", redacted(text), f"{scheme.lower()}:{rest}")
        path = Path(f"/dev/video{text}" if re.fullmatch("[0-9]+", text) else text).expanduser()
        if not path.exists():
            raise UserError(
                f"{redacted(str(path))} does not exist. Give a URL such as rtsp://camera/stream, "
                "a capture device, a file, or - for a pipe."
            )
        return cls("device" if path.is_char_device() else "pipe", str(path), str(path.absolute()))

    def open(self, timeout: float) -> InputContainer:
        """FFmpeg's errors quote the address, so show only their `strerror`, and never chain them.

        A server may keep silent for `timeout` seconds. A pipe may for ever.
        """
        if self.kind == "pipe":
            return av.open(self.address, "r")
        if self.kind == "device":
            return av.open(self.address, "r", format="v4l2", options=_PROMPT)
        av.logging.set_level(None)  # Its log quotes the address too.
        # Over UDP, a busy moment loses packets and smears the picture until the next keyframe.
        options = _PROMPT | {"rtsp_flags": "prefer_tcp", "allowed_media_types": "video"}
        return av.open(self.address, "r", options=options, timeout=timeout)

    def is_live(self, container: InputContainer) -> bool:
        """Whether it goes on without us. A server that states a size or an end serves a file."""
        if self.kind != "url":
            return self.kind == "device"
        if container.format.name in ("hls", "rtsp"):
            return not container.duration
        return container.format.name == "mpjpeg" or (container.size or 0) <= 0
