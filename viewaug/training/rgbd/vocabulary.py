"""The codebook, and the histograms of every motion from every view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from viewaug.errors import require, require_count
from viewaug.rgbd.codebook import Codebook
from viewaug.rgbd.mocap_trajectories import mocap_trajectories
from viewaug.synthetic.motion import Motion
from viewaug.terminal import progress
from viewaug.training.rgbd.workshop import Workshop

SAMPLE_MOTIONS = 400
SAMPLES_PER_WORD = 80


@dataclass(frozen=True)
class CodebookSettings:
    """The keys of `codebook` in conf/rgbd/default.yaml, where each is explained."""

    words: int = 2000
    mirror: bool = True

    def __post_init__(self) -> None:
        require_count("codebook.words", self.words, least=2)
        require(type(self.mirror) is bool, "codebook.mirror", "true or false", self.mirror)


def learn_codebook(settings: CodebookSettings, workshop: Workshop) -> Codebook:
    def learn() -> dict[str, Any]:
        motions, rng = workshop.motions(SAMPLE_MOTIONS), np.random.default_rng(workshop.seed)
        # Each motion gives as many, or the few that move the whole body would take all the words.
        share = SAMPLES_PER_WORD * settings.words // len(motions) + 1
        every_view = map(np.concatenate, _trajectories(motions, workshop.seed))
        sample = [found[rng.permutation(len(found))[:share]] for found in every_view]
        learned = Codebook.learn(
            np.concatenate(sample), settings.words, settings.mirror, workshop.seed
        )
        return learned.state()

    return Codebook.from_state(workshop.cached("codebook", workshop.key(settings), learn))


def view_histograms(codebook: Codebook, motions: int, workshop: Workshop) -> torch.Tensor:
    """float16 (motions, 18, words), the frontal view first. Motions that it misses are left out."""

    def count() -> torch.Tensor:
        histograms = [
            np.array([codebook.histogram(found) for found in views], np.float16)
            for views in _trajectories(workshop.motions(motions), workshop.seed)
            if len(views[0])
        ]
        return torch.from_numpy(np.array(histograms))

    return workshop.cached("histograms", workshop.key(codebook.key, motions), count)


def _trajectories(motions: list[Motion], seed: int) -> Iterator[list[np.ndarray]]:
    rng = np.random.default_rng(seed)
    return (mocap_trajectories(motion, rng) for motion in progress(motions, "Projecting motions"))
