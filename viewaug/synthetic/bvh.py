"""Reading Biovision motion-capture files."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from viewaug.errors import UserError
from viewaug.synthetic.motion import rotation

_CHANNEL = re.compile(r"[xyz](position|rotation)")


@dataclass(frozen=True)
class Capture:
    """A take in the file's own skeleton and units. Parents come before their children."""

    names: list[str]
    """End sites have the empty name."""
    parents: list[int]
    """-1 for the root."""
    positions: np.ndarray
    """(T, len(names), 3)"""
    fps: float


@dataclass
class _Node:
    name: str
    parent: int
    offset: list[float]
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Capture:
    """Raises UserError, with the file's name and the line, for anything malformed."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    parser = _Parser(path, text.splitlines())
    nodes = parser.hierarchy()
    values, fps = parser.motion(sum(len(node.channels) for node in nodes))
    names, parents = [node.name for node in nodes], [node.parent for node in nodes]
    return Capture(names, parents, _positions(nodes, values), fps)


class _Parser:
    def __init__(self, path: Path, lines: list[str]) -> None:
        self.path, self.lines, self.line = path, lines, 1
        self.words = self._words()

    def hierarchy(self) -> list[_Node]:
        self._expect("HIERARCHY")
        self._expect("ROOT")
        nodes = [self._joint(-1)]
        open_nodes = [0]
        while open_nodes:
            word = self._expect("JOINT", "End", "}")
            if word == "JOINT":
                nodes.append(self._joint(open_nodes[-1]))
                open_nodes.append(len(nodes) - 1)
            elif word == "End":
                self._expect("Site")
                self._expect("{")
                nodes.append(_Node("", open_nodes[-1], self._offset()))
                self._expect("}")
            else:
                open_nodes.pop()
        return nodes

    def motion(self, width: int) -> tuple[np.ndarray, float]:
        """The (frames, width) channel values, and the frame rate."""
        self._expect("MOTION")
        self._expect("Frames:")
        count = self._number()
        self._expect("Frame")
        self._expect("Time:")
        interval = self._number()
        if not 1e-4 <= interval <= 1:
            raise self._fault(f"a frame time of {interval:g} is not between 0.0001 and 1 second")

        rows = []
        for text in self.lines[self.line :]:
            self.line += 1
            if cells := text.split():
                rows.append(self._row(cells, width))
        if not rows or len(rows) != count:
            raise self._fault(f"the header promises {count:g} frames, and there are {len(rows)}")
        return np.array(rows), 1 / interval

    def _joint(self, parent: int) -> _Node:
        name = " ".join(iter(self._next, "{"))
        node = _Node(name, parent, self._offset())
        self._expect("CHANNELS")
        for _ in range(int(self._number())):
            word = self._next()
            if not _CHANNEL.fullmatch(word.lower()):
                raise self._fault(f"expected a channel such as Xrotation, found {word[:40]!r}")
            node.channels.append(word.lower())
        return node

    def _offset(self) -> list[float]:
        self._expect("OFFSET")
        return [self._number() for _ in range(3)]

    def _row(self, cells: list[str], width: int) -> np.ndarray:
        if len(cells) != width:
            raise self._fault(f"expected {width} values, found {len(cells)}")
        try:
            row = np.array(cells, float)
        except ValueError as error:
            raise self._fault("a value is not a number") from error
        if not np.isfinite(row).all():
            raise self._fault("a value is not finite")
        return row

    def _number(self) -> float:
        word = self._next()
        try:
            number = float(word)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise self._fault(f"expected a number, found {word[:40]!r}")
        return number

    def _expect(self, *choices: str) -> str:
        word = self._next()
        for choice in choices:
            if word.lower() == choice.lower():
                return choice
        raise self._fault(f"expected {' or '.join(choices)}, found {word[:40]!r}")

    def _next(self) -> str:
        word = next(self.words, None)
        if word is None:
            raise self._fault("the file ends early")
        return word

    def _words(self) -> Iterator[str]:
        for number, text in enumerate(self.lines, 1):
            self.line = number
            yield from re.findall(r"[{}]|[^\s{}:]+:?", text)

    def _fault(self, problem: str) -> UserError:
        return UserError(f"{self.path}, line {self.line}: {problem}. Repair or remove this file.")


def _positions(nodes: list[_Node], values: np.ndarray) -> np.ndarray:
    columns = iter(values.T)
    positions = np.empty((len(values), len(nodes), 3))
    frames: list[np.ndarray] = []
    for index, node in enumerate(nodes):
        offset = np.tile(node.offset, (len(values), 1))
        frame = frames[node.parent] if index else np.tile(np.eye(3), (len(values), 1, 1))
        inherited = frame
        for channel in node.channels:
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                offset[:, axis] = next(columns)
            else:
                frame = frame @ rotation(axis, next(columns))
        start = positions[:, node.parent] if index else 0
        positions[:, index] = start + np.einsum("tij,tj->ti", inherited, offset)
        frames.append(frame)
    return positions
