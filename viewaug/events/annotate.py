"""A copy of a video with its timeline written on it."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from viewaug.events.prediction import Event, Prediction
from viewaug.perception.linking import MEMORY
from viewaug.perception.route import Box, Step, step_at
from viewaug.terminal import progress
from viewaug.video.decode import iter_frames, probe
from viewaug.video.encode import write_video
from viewaug.video.info import SLACK

_LINGER = 0.5
"""Seconds before a person's first sighting, and after their last, for which the box is drawn."""


def annotate(video: Path, prediction: Prediction, path: Path, fps: float | None = None) -> None:
    """Each tracked person gets a box and a tag. Otherwise a band below has the label."""
    info = probe(video, fps)
    width = max(info.width + info.width % 2, 240)  # Most players need even sides.
    band = 0 if prediction.people else 2 * max(12, width // 32)
    margins = ((0, info.height % 2 + band), (0, width - info.width), (0, 0))

    def frames() -> Iterator[np.ndarray]:
        events = deque(prediction.timeline)
        stays = deque(sorted(_stays(prediction), key=lambda stay: stay[1][0].time))
        current: list[Event] = []
        present: list[tuple[int, list[Step]]] = []
        for number, frame in enumerate(iter_frames(video, fps=fps)):
            time = (number + SLACK) / info.fps
            while events and events[0].start <= time:
                current.append(events.popleft())
            while stays and stays[0][1][0].time - _LINGER <= time:
                present.append(stays.popleft())
            current = [event for event in current if time < (event.end or 0)]
            present = [stay for stay in present if time <= stay[1][-1].time + _LINGER]
            captions = {e.person: f"{' '.join(e.label.split())} ({e.score:.2f})" for e in current}

            picture = Image.fromarray(np.pad(frame, margins))
            draw = ImageDraw.Draw(picture)
            if band:
                corner = band / 3, picture.height - band / 2
                draw.text(corner, captions.get(None, ""), "white", _font(0.6 * band), "lm")
            for person, route in present:
                _tag(draw, info.size, person, step_at(route, time).box, captions.get(person))
            yield np.asarray(picture)

    write_video(path, progress(frames(), "Annotating", round(info.duration * info.fps)), info.fps)


def _stays(prediction: Prediction) -> Iterator[tuple[int, list[Step]]]:
    """Each person's route, in the parts between the times when they were hidden."""
    for person, route in prediction.people.items():
        breaks = 1 + np.flatnonzero(np.diff([step.time for step in route]) > MEMORY)
        for first, stop in zip([0, *breaks], [*breaks, len(route)], strict=True):
            yield person, route[first:stop]


def _tag(
    draw: ImageDraw.ImageDraw, size: tuple[int, int], person: int, box: Box, caption: str | None
) -> None:
    """The tag sits on the box's top edge, and stays in the picture."""
    colour = tuple(map(int, colormaps["Dark2"]((person - 1) % 8, bytes=True)[:3]))
    left, top, right, bottom = np.multiply(box, size * 2)
    height = max(14, min(size) // 28)
    draw.rectangle((left, top, right, bottom), outline=colour, width=height // 7)
    text, font = f" {person}: {caption} " if caption else f" {person} ", _font(0.75 * height)
    length = draw.textlength(text, font)
    x, y = max(min(left, size[0] - length), 0), max(top - height, 0)
    draw.rectangle((x, y, x + length, y + height), colour)
    draw.text((x, y + height / 2), text, "white", font, "lm")


@cache
def _font(size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), size)
