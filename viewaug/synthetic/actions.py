"""The actions of the built-in data. No two performances are the same."""

from collections.abc import Callable

import numpy as np

from viewaug.synthetic.kinematics import SIDES, Angles, Build, animate, both_sides, one_side
from viewaug.synthetic.motion import Motion

Action = Callable[[np.ndarray, np.random.Generator], Angles]
"""From the progress of a performance, (T,) from about 0 to 1, to its angles."""


def perform(action: str, build: Build, frames: int, fps: float, rng: np.random.Generator) -> Motion:
    """One take, with its own timing, vigour, stance, leading side and facing."""
    progress = np.linspace(rng.uniform(-0.08, 0.12), rng.uniform(0.88, 1.08), frames)
    progress += rng.uniform(-0.08, 0.08) * np.sin(np.pi * progress)
    angles = {**_stance(rng), **ACTIONS[action](progress, rng)}
    for name in ("turn", "bend", "tilt", "twist", "left_elbow", "right_elbow"):
        sway = rng.uniform(0, 4) * np.sin(2 * np.pi * (progress + rng.random()))
        angles[name] = angles.get(name, 0) + sway
    return animate(angles, frames, fps, build)


def _stance(rng: np.random.Generator) -> Angles:
    arm = {"arm_raise": rng.uniform(8, 16), "arm_plane": 90, "elbow": rng.uniform(5, 30)}
    return {"turn": rng.uniform(-25, 25), **both_sides(**arm, hip_spread=rng.uniform(1, 6))}


def _once(progress: np.ndarray, edge: float = 0.4) -> np.ndarray:
    """Rises from 0 to 1 over the first `edge`, and falls back over the last."""
    return np.sin(np.pi / 2 * np.clip(np.minimum(progress, 1 - progress) / edge, 0, 1)) ** 2


def _repeat(progress: np.ndarray, rng: np.random.Generator, low: float, high: float) -> np.ndarray:
    """Swings between -1 and 1, from `low` to `high` times, starting anywhere."""
    return np.sin(2 * np.pi * (rng.uniform(low, high) * progress + rng.random()))


def _bow(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    bend = rng.uniform(60, 90) * _once(progress)
    arms = both_sides(arm_raise=8 + rng.uniform(0, 0.7) * bend, arm_plane=90 - 0.8 * bend)
    return {"bend": bend, "nod": bend / 5, **arms, **both_sides(hip_flex=bend / 7)}


def _clap(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    apart = (1 + _repeat(progress, rng, 1.8, 2.8)) / 2
    return both_sides(
        arm_raise=12 + rng.uniform(45, 70) * _once(progress, 0.15),
        arm_plane=rng.uniform(60, 85) * apart,
        arm_twist=-40 + 90 * apart,
        elbow=rng.uniform(35, 55),
    )


def _jumping_jack(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    swing = _repeat(progress, rng, 1.4, 2.2)
    spread = (1 + swing) / 2
    limbs = both_sides(
        arm_raise=12 + rng.uniform(125, 155) * spread,
        arm_twist=80 * spread,
        hip_spread=2 + rng.uniform(14, 22) * spread,
    )
    return {"hop": rng.uniform(0.04, 0.1) * (1 - swing**2), **limbs}


def _kick(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    lift = _once(progress, 0.45)
    leg = one_side(
        SIDES[rng.integers(2)],
        hip_flex=rng.uniform(70, 100) * lift,
        hip_spread=3 + rng.uniform(15, 40) * lift,
        knee=rng.uniform(30, 70) * np.sin(np.pi * lift),
    )
    return {"bend": -12 * lift, **leg, **both_sides(arm_raise=12 + rng.uniform(10, 40) * lift)}


def _march(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    swing = _repeat(progress, rng, 1.5, 2.3)
    height, elbow = rng.uniform(70, 95), rng.uniform(50, 90)
    angles: dict[str, np.ndarray | float] = {}
    for side, lead in zip(SIDES, (swing, -swing), strict=True):
        lift = height * np.maximum(lead, 0)
        angles |= one_side(side, hip_flex=lift, knee=1.3 * lift, elbow=elbow)
        angles |= one_side(side, arm_raise=15 + 20 * lead**2, arm_plane=90 + 70 * lead)
    return angles


def _side_bend(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    tilt = rng.uniform(24, 38) * _repeat(progress, rng, 0.9, 1.4)
    hands_on_hips = both_sides(
        arm_raise=rng.uniform(25, 45), arm_twist=-85, elbow=rng.uniform(40, 95)
    )
    return {"tilt": tilt, **hands_on_hips, **both_sides(hip_spread=rng.uniform(4, 10))}


def _squat(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    down = _once(progress) * rng.uniform(0.8, 1.05)
    legs = both_sides(hip_flex=90 * down, knee=125 * down, hip_spread=5 + rng.uniform(3, 14) * down)
    arms = both_sides(arm_raise=10 + rng.uniform(20, 100) * down, arm_plane=90 - 75 * down)
    return {"bend": rng.uniform(15, 35) * down, **legs, **arms}


def _wave(progress: np.ndarray, rng: np.random.Generator) -> Angles:
    up, swing = _once(progress, 0.2), _repeat(progress, rng, 2, 3)
    return one_side(
        SIDES[rng.integers(2)],
        arm_raise=12 + up * (rng.uniform(85, 120) + 12 * swing),
        arm_twist=85 * up,
        elbow=15 + up * (40 + rng.uniform(25, 40) * swing),
    )


ACTIONS: dict[str, Action] = {
    "bow": _bow,
    "clap": _clap,
    "jumping_jack": _jumping_jack,
    "kick": _kick,
    "march": _march,
    "side_bend": _side_bend,
    "squat": _squat,
    "wave": _wave,
}
