"""What a take looks like, whatever happens in it: the person, their clothes and the room."""

import colorsys
from dataclasses import dataclass

import numpy as np

from viewaug.synthetic.body import LIMBS
from viewaug.synthetic.kinematics import Build
from viewaug.synthetic.motion import X, Z, unit


@dataclass(frozen=True)
class Room:
    boxes: np.ndarray
    """(N, 2, 3) lowest and highest corners: the room itself, then its furniture."""
    colours: np.ndarray
    """(N, 3, 3): RGB of each box's faces across x, y and z."""
    tile: float
    """Metres between the lighter and darker squares that give surfaces a texture."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Room":
        """Furniture stands behind the person and to their right, so that it hides nothing."""
        corner = np.array([rng.uniform(-3, -2), 0, rng.uniform(-3, -2)])
        boxes = [np.array([corner, [4.5, 4, 4.5]])]
        for wall in [X, Z] * rng.integers(1, 4):
            low, extent = corner.copy(), rng.uniform([0.5, 0.4, 0.5], [1.3, 1.9, 1.3])
            low[Z - wall] += rng.uniform(0, 4.5)
            extent[wall] = rng.uniform(0.2, 0.6)
            boxes.append(np.array([low, low + extent]))
        colours = np.array([[_colour(rng, (0, 0.35), (0.55, 0.95))] * 3 for _ in boxes])
        colours[0, 1] = _colour(rng, (0.1, 0.4), (0.5, 0.8))
        return cls(np.array(boxes), colours * [[0.88], [1], [0.95]], rng.uniform(0.3, 0.9))


@dataclass(frozen=True)
class Scene:
    build: Build
    cloth: np.ndarray
    """(len(LIMBS) + 1, 2, 3): RGB of the alternate stripes of each limb, then of the hair."""
    room: Room
    light: np.ndarray
    """(3,) towards the lamp."""

    @classmethod
    def random(cls, rng: np.random.Generator, build: Build | None = None) -> "Scene":
        light = unit(rng.uniform([-1, 0.5, 0.2], [1, 1.5, 1]))
        return cls(build or Build.random(rng), _outfit(rng), Room.random(rng), light)


def _colour(
    rng: np.random.Generator, saturation: tuple[float, float], value: tuple[float, float]
) -> np.ndarray:
    hsv = rng.random(), rng.uniform(*saturation), rng.uniform(*value)
    return 255 * np.array(colorsys.hsv_to_rgb(*hsv))


def dress(
    skin: np.ndarray, shirt: np.ndarray, trousers: np.ndarray, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """What covers the trunk, the arms and the legs. Sleeves and trousers may be short."""
    return {
        "torso": shirt,
        "upper_arm": shirt,
        "forearm": shirt if rng.random() < 0.65 else skin,
        "thigh": trousers,
        "shin": trousers if rng.random() < 0.8 else skin,
    }


def _outfit(rng: np.random.Generator) -> np.ndarray:
    def fabric(colour: np.ndarray, contrast: float = 0) -> np.ndarray:
        return np.array([colour, colour * (1 - rng.uniform(0, contrast))])

    skin = fabric(np.array([88, 56, 40]) + rng.random() * np.array([150, 128, 110]))
    shirt = fabric(_colour(rng, (0.45, 1), (0.25, 0.95)), contrast=0.45)
    trousers = fabric(_colour(rng, (0.1, 0.9), (0.12, 0.55)), contrast=0.25)
    parts = dress(skin, shirt, trousers, rng)
    parts["foot"] = fabric(_colour(rng, (0, 0.6), (0.05, 0.5)))
    hair = fabric(np.array([130, 95, 55]) * rng.uniform(0.1, 1))
    return np.array([*(parts.get(limb.part, skin) for limb in LIMBS), hair])
