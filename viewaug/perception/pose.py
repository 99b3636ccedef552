"""BlazePose (Bazarevsky et al., 2020): one person's joints in a square region of a frame."""

import functools
import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

import cv2
import numpy as np

from viewaug.errors import UserError
from viewaug.perception.hub import OFFLINE, fetch

URL = (
    "https://storage.googleapis.com/mediapipe-assets/pose_landmark_full.tflite"
    "?generation=1661875894245786"
)
SHA256 = "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f"
JOINTS = 33
MARGIN = 1.25
"""The side of the region that the network was trained on, in heights of the body."""

_SIDE = 256
_OUTPUTS = (0, 1, 4)
"""The points in pixels, the chance of a person, and the points in metres."""


class Region(NamedTuple):
    """A square in a frame's pixels, turned clockwise by `angle` radians to lie along the body."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    @property
    def turn(self) -> np.ndarray:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]])

    @property
    def to_frame(self) -> np.ndarray:
        """The affine map (2,3) from the network's pixels to the frame's."""
        linear = self.turn * self.side / _SIDE
        return np.column_stack([linear, (self.x, self.y) - linear.sum(axis=1) * _SIDE / 2])


@dataclass(frozen=True)
class Pose:
    metres: np.ndarray
    """(33,3) from the hips, along the camera's axes: x right, y down, z forward."""
    pixels: np.ndarray
    """(33,2) in the frame."""
    visibility: np.ndarray
    """(33,) the chance that each joint is in view and not covered."""
    presence: float
    """The chance that the region held a person."""
    region: Region
    """Where to look for the same person in the next frame."""


Estimator = Callable[[np.ndarray, Region], Pose]
"""Takes a uint8 RGB frame (H,W,3)."""


@functools.cache
def load_estimator() -> Estimator:
    return BlazePose(model_file())


def model_file() -> Path:
    """The published weights, if this machine can run them."""
    if not find_spec("ai_edge_litert"):
        raise UserError(
            "Finding joints needs the package ai-edge-litert, which has no build for Intel Macs. "
            f"Elsewhere, run `pip install ai-edge-litert`.\n{OFFLINE}"
        )
    path = fetch(URL, SHA256)
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256:
        raise UserError(f"{path} is damaged, or another version. Replace it with {URL}")
    return path


class BlazePose:
    """An `Estimator` that threads may share. It makes an interpreter for each that runs at once."""

    def __init__(self, path: Path) -> None:
        self.model = _without_decoder(path.read_bytes())
        self.idle: SimpleQueue[Callable[[np.ndarray], list[np.ndarray]]] = SimpleQueue()

    def __call__(self, frame: np.ndarray, region: Region) -> Pose:
        to_frame = region.to_frame
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(
            frame, to_frame, (_SIDE, _SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        points, presence, metres = self._run(crop[None] * np.float32(1 / 255))
        points, metres = points.reshape(-1, 5), metres.reshape(-1, 3)[:JOINTS]
        pixels = points[:, :2] @ to_frame[:, :2].T + to_frame[:, 2]
        metres[:, :2] = metres[:, :2] @ region.turn.T
        visibility = 0.5 + 0.5 * np.tanh(points[:JOINTS, 3] / 2)
        # Two further points mark the hips, and the top of a circle around the whole body.
        (x, y), (right, down) = pixels[JOINTS], pixels[JOINTS + 1] - pixels[JOINTS]
        following = Region(x, y, 2 * MARGIN * math.hypot(right, down), math.atan2(right, -down))
        return Pose(metres, pixels[:JOINTS], visibility, presence.item(), following)

    def _run(self, batch: np.ndarray) -> list[np.ndarray]:
        try:
            run = self.idle.get_nowait()
        except Empty:
            run = _interpreter(self.model)
        outputs = run(batch)
        self.idle.put(run)
        return outputs


def _interpreter(model: bytes) -> Callable[[np.ndarray], list[np.ndarray]]:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model_content=model, num_threads=1)
    interpreter.allocate_tensors()
    (source,), outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def run(batch: np.ndarray) -> list[np.ndarray]:
        interpreter.set_tensor(source["index"], batch)
        interpreter.invoke()
        return [interpreter.get_tensor(output["index"]) for output in outputs]

    return run


def _without_decoder(content: bytes) -> bytes:
    """The model less the layers that only draw its mask and heat maps: 40% of its time."""
    import flatbuffers
    from ai_edge_litert.schema_py_generated import ModelT

    model = ModelT.InitFromPackedBuf(content, 0)
    (graph,) = model.subgraphs
    graph.outputs = [graph.outputs[number] for number in _OUTPUTS]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
