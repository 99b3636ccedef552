"""Generated motions, each filmed from two random directions, for pre-training."""

from typing import TypedDict

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from viewaug.data.sampling import ClipFormat, spread
from viewaug.synthetic.camera import View
from viewaug.synthetic.improvise import improvise
from viewaug.synthetic.motion import Joint, canonical
from viewaug.synthetic.restage import centred, restage

FPS = 15


class Pair(TypedDict):
    frames: Tensor
    """uint8 (2, T, H, W, 3)."""
    pose: Tensor
    """(T, joints * 3) metres, as the person would give them: from no camera's point of view."""


class MotionPairs(Dataset[Pair]):
    """Indexed by `(epoch, index)`, and rendered on demand: no motion is ever seen twice."""

    def __init__(self, motions: int, clip_format: ClipFormat, seed: int) -> None:
        self.motions = motions
        self.format = clip_format
        self.seed = seed

    def __len__(self) -> int:
        return self.motions

    def __getitem__(self, key: tuple[int, int]) -> Pair:
        rng = np.random.default_rng([self.seed, *key])
        joints = improvise(rng, FPS).joints
        joints = centred(joints[spread(0, len(joints), self.format.frames)])
        pose = canonical(joints)
        pose[:, Joint.PELVIS] = joints[:, Joint.PELVIS] - joints[0, Joint.PELVIS]
        frames = np.stack([self._film(joints, rng) for _ in range(2)])
        return Pair(frames=torch.from_numpy(frames), pose=torch.from_numpy(pose).flatten(1))

    def _film(self, joints: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """With what real footage adds: a drifting frame, something in the way, and noise."""
        size = np.array(self.format.size)
        view = View(rng.uniform(0, 360), rng.triangular(0, 10, 65))
        side = round(1.06 * size.max())
        images, _ = restage(joints, view, rng.uniform(2.6, 3.8), side, rng)

        drift = np.linspace(-0.5, 0.5, len(images))[:, None] * rng.uniform(-1, 1, 2)
        corners = ((side - size) * (0.5 + drift * (rng.random() < 0.3))).astype(int)
        if rng.random() < 0.4:
            top, left, width = (side * rng.uniform([0.5, 0, 0.2], [0.9, 0.7, 0.6])).astype(int)
            images[:, top:, left : left + width] = rng.integers(256, size=3)
        crops = [
            image[top : top + size[0], left : left + size[1]]
            for image, (top, left) in zip(images, corners, strict=True)
        ]
        grain = int(rng.integers(4))
        noise = rng.integers(-grain, grain + 1, (len(crops), *size, 1), dtype=np.int16)
        return (np.stack(crops) + noise).clip(0, 255).astype(np.uint8)
