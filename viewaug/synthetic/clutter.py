"""Heaps of random shapes. Like a real room, they have edges of every size and contrast."""

import cv2
import numpy as np

_SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


def palette(rng: np.random.Generator, count: int) -> np.ndarray:
    """(count, 3) RGB from near black to near white, and from grey to vivid."""
    brightness = rng.random((count, 1))
    tint = rng.normal(0, rng.uniform(0.02, 0.25), (count, 3))
    return 255 * (brightness + tint).clip(0.02, 0.98)


def backdrop(side: int, colours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """RGB uint8 (side, side, 3), from bare to crowded, and unevenly lit."""
    image = np.full((side, side, 3), colours[0], np.uint8)
    count = int(3 + 50 * rng.random() ** 2)
    lengths = np.sort(side * np.exp(rng.uniform(-2.5, 0.2, count)))[::-1]
    _scatter(image, rng.uniform(0, side, (count, 2)), lengths, colours, rng)
    grid = rng.integers(2, 16)
    light = rng.normal(200, rng.uniform(0, 35), (grid, grid, 1)).clip(0, 255).astype(np.uint8)
    return cv2.multiply(image, cv2.resize(light.repeat(3, 2), (side, side)), scale=1 / 200)


def furniture(side: int, colours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """RGBA uint8 (side, side, 4): a few things that stand in the way, low in the picture."""
    image = np.zeros((side, side, 4), np.uint8)
    count = rng.integers(1, 8)
    centres = side * rng.normal(rng.uniform([0.2, 0.7], [0.8, 1]), 0.1, (count, 2))
    opaque = np.pad(colours, ((0, 0), (0, 1)), constant_values=255)
    _scatter(image, centres, side * rng.uniform(0.15, 0.55, count), opaque, rng)
    return image


def _scatter(
    image: np.ndarray,
    centres: np.ndarray,
    lengths: np.ndarray,
    colours: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Draw slabs and rods, most of them about level or upright."""
    count = len(centres)
    sides = lengths[:, None] * np.stack([np.ones(count), np.exp(rng.uniform(-3, 0, count))], 1)
    corners = (_SQUARE + rng.normal(0, 0.08, (count, 4, 2))) * sides[:, None]
    angles = np.pi / 2 * rng.integers(2, size=count) + rng.laplace(0, 0.2, count)
    turned = (corners @ [1, 1j]) * np.exp(1j * angles)[:, None]
    outlines = (centres[:, None] + np.stack([turned.real, turned.imag], -1)).astype(np.int32)
    for outline, colour in zip(outlines, rng.choice(colours, count).tolist(), strict=True):
        cv2.fillConvexPoly(image, outline, colour)
