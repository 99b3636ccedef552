"""`viewaug watch`: the events of a stream as they happen, one line of JSON each."""

import argparse
import json
import math
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from viewaug.cli.device import add_device
from viewaug.errors import require_between
from viewaug.video.urls import is_url, redacted


def main(arguments: list[str]) -> None:
    options = _parse(arguments)
    require_between("--timeout", options.timeout, 0.1, 3600)
    require_between("--retry", options.retry, 0, math.inf)

    from viewaug.video.live.source import Source

    source = Source.of(options.source)

    from viewaug.jobs.run import load
    from viewaug.jobs.watch import watch

    run = load(Path(options.run), window=options.window, device=options.device)
    events = watch(run, source, people=options.people, timeout=options.timeout, retry=options.retry)
    with _stopped_by_signals(events.stop):
        try:
            for event in events:
                print(json.dumps(event.to_json()), flush=True)
        except BrokenPipeError:  # The reader has had enough, as `head` has.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)


@contextmanager
def _stopped_by_signals(stop: Callable[[], None]) -> Iterator[None]:
    """The first Ctrl-C or SIGTERM lets the open events be written. A second does not wait."""
    received: list[int] = []

    def handle(number: int, _: object) -> None:
        if received:
            sys.exit(128 + number)
        received.append(number)
        stop()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    if received:
        sys.exit(128 + received[0])


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse quotes what it cannot use, which may be a URL or a part of its password."""
        if message.startswith("unrecognized arguments:"):
            flags = [
                word for word in message.split() if word.startswith("--") and word[2:].isalpha()
            ]
            message = f"unrecognized arguments{': ' * bool(flags)}{' '.join(flags)}. Quote a URL."
        super().error(" ".join(map(redacted, message.split(" "))))


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(
        "viewaug watch",
        description="Print a stream's events as they begin and end, as lines of JSON.",
        epilog="@FILE reads arguments from a file, one a line, which keeps a password out of ps.",
        fromfile_prefix_chars="@",
    )
    add = parser.add_argument
    add("run", help="the folder that `viewaug train` printed")
    add("source", help="a URL, a capture device such as /dev/video0, a file, or - for a pipe")
    add("--people", action="store_true", help="follow everybody, and give each their own events")
    add("--window", type=float, help="seconds in every window (default: to suit each class)")
    add("--timeout", type=float, default=10, help="silent seconds that lose a camera (default: 10)")
    add("--retry", type=float, default=math.inf, help="seconds to redial it (default: for ever)")
    add_device(parser)
    options = parser.parse_intermixed_args(arguments)
    if redacted(options.run) != options.run or is_url(options.run) or is_url(options.device):
        parser.error("the run comes first, and then the stream")
    return options
