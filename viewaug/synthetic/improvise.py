"""Random but human-like motion, in place of motion capture.

The arms, the trunk and the legs each follow their own random course, so the result is no fixed
list of actions.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np

from viewaug.synthetic.body import LIMBS, limb_axes
from viewaug.synthetic.kinematics import SIDES, Angles, Build, animate, both_sides, one_side
from viewaug.synthetic.motion import Joint, Motion

_ARM = ("arm_raise", "arm_plane", "arm_twist", "elbow")


def improvise(rng: np.random.Generator, fps: float) -> Motion:
    """Between 1.5 and 4 seconds of a random person, who starts out facing +z."""
    frames = max(round(rng.uniform(1.5, 4) * fps), 2)
    return animate(
        _Improviser(np.arange(frames) / fps, rng).angles(), frames, fps, Build.random(rng)
    )


class _Improviser:
    def __init__(self, seconds: np.ndarray, rng: np.random.Generator) -> None:
        self.seconds, self.rng = seconds, rng
        self.progress = seconds / seconds[-1]
        self.phase = 2 * np.pi * (rng.uniform(0.6, 2.2) * seconds + rng.random())

    def angles(self) -> Angles:
        parts = [self._stance(), self._legs()]
        busy = len(parts[1]) > 0
        if self.rng.random() < (0.15 if busy else 0.3):
            parts.append(self._trunk())
        if self.rng.random() < 0.15:
            parts.append({"turn": self.rng.normal(0, 130) * _ease(self.progress)})
        total: dict[str, np.ndarray | float] = {}
        for part in parts:
            total |= {name: total.get(name, 0) + values for name, values in part.items()}
        if self.rng.random() < (0.45 if busy else 0.92):
            total |= self._arms()
        return total

    # Courses: how far a movement has gone at each moment, (T,) between 0 and 1.

    def _there_and_back(self) -> np.ndarray:
        start, end = self.rng.uniform(-0.05, 0.2), self.rng.uniform(0.7, 1.05)
        out, back = (end - start) * self.rng.uniform(0.2, 0.5, 2)
        return _ease((self.progress - start) / out) * _ease((end - self.progress) / back)

    def _course(self) -> np.ndarray:
        kind = self.rng.random()
        if kind < 0.5:
            return self._there_and_back()
        if kind < 0.7:
            return (1 - np.cos(self.phase * self.rng.uniform(0.3, 0.7))) / 2
        one_way = _ease((self.progress - self.rng.uniform(0, 0.35)) / self.rng.uniform(0.3, 0.65))
        return one_way if kind < 0.85 else 1 - one_way

    # Parts of the body.

    def _stance(self) -> Angles:
        rng = self.rng
        sway = {
            name: rng.normal(0, 2) + rng.normal(0, 1.5) * np.sin(self.seconds * rng.uniform(1, 4))
            for name in ("bend", "tilt", "twist", "nod")
        }
        arms = dict(zip(_ARM, self._hanging_arm(), strict=True))
        return {**sway, **both_sides(**arms, hip_spread=rng.uniform(-1, 6), knee=rng.uniform(0, 6))}

    def _hanging_arm(self) -> np.ndarray:
        return self.rng.uniform([5, 65, -25, 3], [14, 100, 10, 30])

    def _trunk(self) -> Angles:
        course = self._course()
        reach = self.rng.uniform([-15, -35, -50], [95, 35, 50]) * (self.rng.random(3) < 0.55)
        bend, tilt, twist = reach[:, None] * course
        hanging = both_sides(arm_raise=0.6 * bend, arm_plane=-0.8 * bend, hip_flex=bend / 7)
        return {"bend": bend, "tilt": tilt, "twist": twist, "nod": bend / 5, **hanging}

    def _arms(self) -> Angles:
        lead, other = self.rng.permutation(SIDES)
        path = self._arm_path()
        kind = self.rng.choice(4, p=[0.45, 0.3, 0.1, 0.15])
        paths = {lead: path[0]}
        if kind:  # The other arm mirrors it, alternates with it, or goes its own way.
            paths[other] = [*path, self._arm_path()[0]][kind - 1]
        return {
            f"{side}_{name}": values
            for side, arm in paths.items()
            for name, values in zip(_ARM, arm.T, strict=True)
        }

    def _arm_path(self) -> np.ndarray:
        """(2, T, 4): an arm's angles, and the same half a beat later."""
        rng = self.rng
        poses = rng.choice(_arm_poses(), rng.integers(1, 4))
        if rng.random() < 0.45:  # Swing to and fro, or round and round.
            ends = poses[0] + rng.uniform(0.25, 1) * (rng.choice(_arm_poses(), 2) - poses[0])
            phase = np.stack([self.phase, self.phase + np.pi])[..., None]
            swing, circle = (1 + np.sin(phase)) / 2, (1 + np.cos(phase)) / 2 * rng.integers(2)
            path = poses[0] + swing * (ends[0] - poses[0]) + circle * (ends[1] - poses[0]) / 2
        else:  # Reach for one place after another.
            path = np.tile(poses[0], (2, len(self.seconds), 1))
            times = np.linspace(rng.uniform(0.2, 0.4), rng.uniform(0.6, 0.8), len(poses))
            for step, (start, end) in zip(np.diff(poses, axis=0), pairwise(times), strict=True):
                path += step * _ease((self.progress - start) / (end - start))[:, None]
        rest = self._hanging_arm()
        lifted = self._there_and_back()[:, None] if rng.random() < 0.8 else 1
        return rest + lifted * (path - rest)

    def _legs(self) -> Angles:
        moves: list[Callable[[], Angles]]
        moves = [dict, self._crouch, self._lift_leg, self._step, self._walk, self._hop]
        return moves[self.rng.choice(len(moves), p=[0.42, 0.17, 0.11, 0.08, 0.15, 0.07])]()

    def _crouch(self) -> Angles:
        """Anything from a dip to a squat, or to sitting when the shins stay upright."""
        course = self._course()
        flex, shin, spread, lean = self.rng.uniform([35, 0, 0, 0], [110, 40, 20, 60])
        down = both_sides(
            hip_flex=flex * course, knee=(flex + shin) * course, hip_spread=spread * course
        )
        return {"bend": lean * np.sin(course * self.rng.uniform(1.5, 3)), **down}

    def _lift_leg(self) -> Angles:
        course = self._there_and_back() ** self.rng.uniform(1, 3)
        flex, spread, held, snap = self.rng.uniform([-25, 0, 0, 0], [105, 40, 1, 70])
        knee = 100 * held**2 * course + snap * np.sin(np.pi * course)
        leg = one_side(
            self.rng.choice(SIDES), hip_flex=flex * course, hip_spread=spread * course, knee=knee
        )
        return {"bend": -0.12 * flex * course, **leg}

    def _step(self) -> Angles:
        """One long step ahead or aside, and perhaps back."""
        course = self._course() * self.rng.uniform(0.35, 1)
        lead, trail = self.rng.permutation(SIDES)
        ahead, aside = course * np.array([[1, 0.1], [0.6, 0.8]])[self.rng.integers(2), :, None]
        return {
            **one_side(lead, hip_flex=75 * ahead, knee=80 * ahead, hip_spread=25 * aside),
            **one_side(trail, hip_flex=-25 * ahead, knee=45 * ahead, hip_spread=35 * aside),
        }

    def _walk(self) -> Angles:
        """From a shuffle on the spot to a run, forwards or now and then backwards."""
        rng = self.rng
        vigour, stride = rng.random() ** 2, rng.uniform(3, 28)
        phase = rng.uniform(4.5, 6.5) * (1 + 0.5 * vigour) * self.seconds + rng.uniform(0, 7)
        phase *= 1 if rng.random() < 0.9 else -1
        angles: dict[str, np.ndarray | float] = {"bend": 10 * vigour, "twist": 5 * np.sin(phase)}
        for side, own in zip(SIDES, (phase, phase + np.pi), strict=True):
            lift = (50 + 50 * vigour) * np.maximum(np.cos(own), 0) ** 1.5
            swing = np.sin(own)
            angles |= one_side(side, hip_flex=stride * swing + 0.45 * lift, knee=lift)
            angles |= one_side(
                side, arm_raise=0.7 * stride * swing**2, arm_plane=75 * swing, elbow=80 * vigour
            )
        return {**angles, "hop": 0.06 * vigour * np.sin(phase) ** 2}

    def _hop(self) -> Angles:
        bounce = np.sin(self.phase) * (self._there_and_back() if self.rng.random() < 0.5 else 1)
        height, flex, spread = self.rng.uniform([0.05, 15, -10], [0.3, 55, 20])
        dip = flex * np.maximum(-bounce, 0)
        apart = max(spread, 0) * np.sin(self.phase / 4) ** 2
        legs = both_sides(hip_flex=dip, knee=1.7 * dip, hip_spread=apart)
        return {"hop": height * np.maximum(bounce, 0), "bend": dip / 2, **legs}


def _ease(progress: np.ndarray) -> np.ndarray:
    """The minimum-jerk curve that human reaches follow, flat outside 0 to 1."""
    progress = np.clip(progress, 0, 1)
    return progress**3 * (10 - 15 * progress + 6 * progress**2)


@cache
def _arm_poses(count: int = 4000) -> np.ndarray:
    """(N, 4) angles of an arm, mostly before the body, with elbow and wrist outside of it."""
    rng = np.random.default_rng(0)
    poses = np.stack(
        [
            rng.triangular(0, 55, 175, count),
            rng.triangular(-55, 10, 150, count),
            rng.triangular(-90, -10, 110, count),
            rng.uniform(0, 145, count),
        ],
        axis=1,
    )
    angles = one_side("left", **dict(zip(_ARM, poses.T, strict=True)))
    joints = animate(angles, count, 1, Build()).joints
    solid = [index for index, limb in enumerate(LIMBS) if limb.part in ("torso", "head")]
    ends = limb_axes(joints)[:, solid]
    core = np.concatenate([ends[:, :, 0], ends.mean(axis=2), ends[:, :, 1]], axis=1)
    arm = joints[:, [Joint.LEFT_ELBOW, Joint.LEFT_WRIST], None]
    return poses[np.linalg.norm(arm - core[:, None], axis=-1).min(axis=(1, 2)) > 0.13]
