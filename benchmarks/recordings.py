"""Continuous rendered recordings, with no cuts: people walk in, act now and then, and walk out.

Walking and standing about are not labelled. Between visits the room is empty.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viewaug.annotations.annotation import Annotation
from viewaug.annotations.formats.table import write_manifest
from viewaug.perception.boxes import area, union
from viewaug.synthetic.actions import ACTIONS, perform
from viewaug.synthetic.body import limb_axes
from viewaug.synthetic.camera import Camera, View
from viewaug.synthetic.kinematics import SIDES, Build, animate, both_sides, one_side
from viewaug.synthetic.motion import Joint, X, Y, Z, rotation
from viewaug.synthetic.render import Renderer
from viewaug.synthetic.scene import Scene
from viewaug.synthetic.studio import CAMERAS
from viewaug.video.encode import write_video

FPS = 12
SIZE = 384, 216
FOV = 62.0
DISTANCE = 4.3
DOOR = 3.8
"""Metres to either side of the room's middle, which is out of the picture."""
REPEATED = ("clap", "jumping_jack", "march", "side_bend", "wave")
"""These last from two to seven seconds, and the others two."""
BLEND = 4
"""Frames over which one movement turns into the next."""


@dataclass(frozen=True)
class Actor:
    subject: int
    scene: Scene
    joints: np.ndarray
    """(T, J, 3) for the whole recording."""
    events: list[tuple[str, range]]
    """Each action, and its frames."""


@dataclass(frozen=True)
class Recording:
    view: int
    camera: Camera
    actors: list[Actor]

    @classmethod
    def of(cls, view: int, subjects: Sequence[int], visits: int = 2, seed: int = 0) -> "Recording":
        """Each of one or two subjects does every action once, over their `visits`."""
        rng = np.random.default_rng([seed, view, *subjects])
        camera = _camera(View(*(CAMERAS[view] + rng.uniform(-4, 4, 2))))
        first = Scene.random(rng)
        room = replace(first.room, boxes=2 * first.room.boxes)
        lanes = [0.0] if len(subjects) == 1 else rng.permutation([-1.0, 1.0])
        scripts = []
        for subject, lane in zip(subjects, lanes, strict=True):
            build = Build.random(np.random.default_rng([seed, subject]))
            scene = replace(Scene.random(rng, build), room=room, light=first.light)
            scripts.append((subject, scene, _Script(build, camera, lane, rng)))
        for share in np.array_split(np.arange(len(ACTIONS)), visits):
            empty_until = max(script.frames for *_, script in scripts) + rng.uniform(3, 6) * FPS
            for *_, script in scripts:
                script.wait(round(empty_until + rng.uniform(0, 2) * FPS))
                script.visit(share)
        end = max(script.frames for *_, script in scripts) + 3 * FPS
        actors = [Actor(*who, script.finish(end), script.events) for *who, script in scripts]
        return cls(view, camera, actors)

    def frames(self) -> Iterator[np.ndarray]:
        """Uint8 RGB (H, W, 3), with a little of a sensor's noise."""
        renderers = [Renderer(actor.scene, self.camera) for actor in self.actors]
        rng = np.random.default_rng(0)
        noise = rng.normal(0, 1.5, (7, SIZE[1], SIZE[0], 1)).round().astype(np.int16)
        for first in range(0, len(self.actors[0].joints), FPS):
            layers = (
                renderer.render(actor.joints[first : first + FPS])
                for renderer, actor in zip(renderers, self.actors, strict=True)
            )
            images, depths = next(layers)
            for other, nearer in layers:
                images[nearer < depths] = other[nearer < depths]
            for image in images:
                yield (image + noise[rng.integers(len(noise))]).clip(0, 255).astype(np.uint8)

    def boxes(self, actor: Actor) -> np.ndarray:
        """(T, 4) as shares of the frame. They have no area while the actor is out of sight."""
        ends = self.camera.see(limb_axes(actor.joints)).reshape(len(actor.joints), -1, 3)
        flesh = np.array([0.07, 0.07, 0])
        low, high = (((ends + side * flesh) / ends[..., 2:]) @ self.camera.K.T for side in (-1, 1))
        return (np.hstack([low.min(1)[:, :2], high.max(1)[:, :2]]) / np.tile(SIZE, 2)).clip(0, 1)

    def annotations(self, video: Path) -> Iterator[Annotation]:
        """Someone who has the room to themselves needs no box."""
        for actor in self.actors:
            boxes, who = self.boxes(actor), str(actor.subject)
            for label, frames in actor.events:
                assert area(boxes[frames]).all(), "an action is out of the picture"
                times = frames.start / FPS, frames.stop / FPS
                event = Annotation(video, label, *times, who, str(self.view))
                box = tuple(union(boxes[frames]).round(4).tolist())
                yield event._replace(box=box, track=who) if len(self.actors) > 1 else event


def render_recordings(
    folder: Path,
    casts: Sequence[Sequence[int]] = ((1,), (2,), (3,), (4,), (5, 6), (7, 8)),
    views: Sequence[int] = tuple(CAMERAS),
    seed: int = 0,
) -> Path:
    """A recording of about a minute for each cast before each camera. Returns their manifest.

    Recordings that `folder` holds already are kept.
    """
    rows: list[Annotation] = []
    for view in views:
        for cast in casts:
            recording = Recording.of(view, cast, seed=seed)
            video = folder / f"cam{view}_s{'-'.join(map(str, cast))}_seed{seed}.mp4"
            if not video.exists():
                write_video(video, recording.frames(), FPS)
            rows += sorted(recording.annotations(video), key=lambda row: row.start or 0)
    write_manifest(rows, manifest := folder / "manifest.csv")
    return manifest


class _Script:
    """One person's movements, each blended into the next."""

    def __init__(self, build: Build, camera: Camera, lane: float, rng: np.random.Generator) -> None:
        self.events: list[tuple[str, range]] = []
        self._build, self._rng, self._lane = build, rng, lane
        self._right = camera.rotation[X]
        self._order = rng.permutation(list(ACTIONS))
        self._parts: list[np.ndarray] = []
        self._place = self._door()

    @property
    def frames(self) -> int:
        return sum(map(len, self._parts))

    def visit(self, actions: np.ndarray) -> None:
        rng = self._rng
        self._walk(self._spot(self._lane + rng.uniform(-0.25, 0.25) * (1 if self._lane else 3)))
        for action in self._order[actions].tolist():
            self.wait(self.frames + round(rng.uniform(1, 3.5) * FPS))
            start = self.frames
            for _ in range(rng.integers(1, 4) if action in REPEATED else 1):
                frames = round(rng.uniform(2, 2.3) * FPS)
                self._add(perform(action, self._build, frames, FPS, rng).joints + self._place)
            self.events.append((action, range(start, self.frames)))
        self.wait(self.frames + round(rng.uniform(1, 2) * FPS))
        self._walk(self._door())

    def wait(self, until: int) -> None:
        time = np.arange(max(until - self.frames, 1)) / FPS

        def sway(degrees: float) -> np.ndarray:
            return degrees * np.sin(self._rng.uniform(0.5, 1.5) * time + self._rng.uniform(0, 7))

        arms = both_sides(arm_raise=11 + sway(3), arm_plane=90, elbow=18 + sway(10), hip_spread=3)
        angles = {"turn": sway(15), "twist": sway(8), "tilt": sway(2), "nod": sway(8), **arms}
        self._add(animate(angles, len(time), FPS, self._build).joints + self._place)

    def finish(self, frames: int) -> np.ndarray:
        self.wait(frames)
        return np.concatenate(self._parts).astype(np.float32)

    def _walk(self, goal: np.ndarray) -> None:
        way = goal - self._place
        frames = round(np.linalg.norm(way) / self._rng.uniform(1, 1.4) * FPS)
        swing = np.sin(2 * np.pi * 0.9 * np.arange(frames) / FPS)
        angles: dict[str, np.ndarray | float] = {}
        for side, lead in zip(SIDES, (swing, -swing), strict=True):
            knee = 8 + 80 * np.gradient(lead).clip(min=0)
            angles |= one_side(side, hip_flex=6 + 24 * lead, knee=knee, elbow=20)
            angles |= one_side(side, arm_raise=8 + 12 * lead**2, arm_plane=90 + 70 * lead)
        joints = animate(angles, frames, FPS, self._build).joints
        joints = joints - joints[:, [Joint.PELVIS]] * [1, 0, 1]
        turned = joints @ rotation(Y, np.degrees(np.arctan2(way[X], way[Z]))).T
        self._add(turned + np.linspace(self._place, goal, frames)[:, None])
        self._place = goal

    def _add(self, joints: np.ndarray) -> None:
        if self._parts:
            share = (np.arange(1, len(joints) + 1) / BLEND).clip(max=1)[:, None, None]
            joints = share * joints + (1 - share) * self._parts[-1][-1]
        self._parts.append(joints)

    def _spot(self, across: float) -> np.ndarray:
        """Two people keep to different distances from the camera, so that they can pass."""
        return across * self._right + 0.35 * self._lane * np.cross(self._right, [0, 1, 0])

    def _door(self) -> np.ndarray:
        return self._spot(DOOR * self._rng.choice([-1, 1]))


def _camera(view: View) -> Camera:
    width, height = SIZE
    square = Camera.orbiting(np.array([0, 1.0, 0]), view, DISTANCE, width, FOV)
    lifted = square.K - [[0, 0, 0], [0, 0, (width - height) / 2], [0, 0, 0]]
    return replace(square, K=lifted, height=height)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print(render_recordings(parser.parse_args().folder))
