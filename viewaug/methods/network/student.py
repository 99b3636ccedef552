"""A network that learns from clips without labels: new BatchNorm statistics, and self-training."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from viewaug.config.training import OptimSettings
from viewaug.methods.network.batchnorm import live_norms, recalibrate
from viewaug.methods.network.views import Views
from viewaug.methods.teaching.pseudo_labels import coverage, draw_weights, trust_in
from viewaug.methods.teaching.student import Student
from viewaug.models.split import SplitNetwork
from viewaug.models.weights import classifier_of
from viewaug.terminal import progress
from viewaug.training.optimiser import make_optimiser, set_rate
from viewaug.training.schedule import triangle

KEPT = 0.6
"""The most of its training that is kept. All of it can harm a network that copes already."""
REGAINED = 0.15
"""The rise in coverage for which the footage's statistics replace the early blocks' own."""
RATE_SHARE = 0.3
"""Of the rate that the run trained at."""
MOST_EPOCHS = 16
CALIBRATION_WINDOWS = 512


class NetworkStudent(Student):
    restraint = 0.2
    """Alone, a network has no second opinion, so balancing is all that corrects its labels."""

    def __init__(self, network: SplitNetwork, views: Views, optim: OptimSettings) -> None:
        self._network, self._views, self._optim = network, views, optim
        self._kept = KEPT
        super().__init__(*self._ask(network))

    def settle_in(self) -> bool:
        """In other light a network may name one class throughout.

        The statistics of its early blocks mend that, and depend little on the activity.
        """
        covered, copy = coverage(self.logits), deepcopy(self._network)
        early = copy.blocks[: len(copy.blocks) // 2]
        if covered + REGAINED > 1 or not live_norms(early):
            return False
        self._measure(copy, early, torch.ones(len(self.logits)))
        logits, features = self._ask(copy)
        if not trust_in(logits) or coverage(logits) < covered + REGAINED:
            return False
        self._blend(copy, 1)
        self.logits, self.features, self._kept = logits, features, 1.0  # It has little to lose.
        return True

    def learn(self, labels: Tensor, trust: float, steps: int) -> None:
        """Random views of a window must agree with its label. The classifier stays as it is."""
        copy, views, chances = deepcopy(self._network), self._views, draw_weights(labels)
        classifier_of(copy).requires_grad_(False)
        rate, rng = RATE_SHARE * self._optim.lr, np.random.default_rng(torch.initial_seed())
        optimiser = make_optimiser(copy, OptimSettings(rate, weight_decay=0, muon=self._optim.muon))
        steps = min(steps, MOST_EPOCHS * len(labels) // views.batch_size)
        copy.train()
        for step in progress(range(steps), "Self-training"):
            set_rate(optimiser, rate * triangle((step + 0.5) / steps))
            drawn = torch.multinomial(chances, views.batch_size, replacement=True)
            optimiser.zero_grad()
            logits = copy(views.random(drawn, rng))
            cross_entropy(logits, labels[drawn].to(views.device)).backward()
            optimiser.step()
        self._measure(copy, copy, chances)
        self._blend(copy, self._kept * trust)
        self.logits, self.features = self._ask(self._network)

    def shift(self, bias: Tensor) -> None:
        classifier_of(self._network).get_parameter("bias").data += bias.to(self._views.device)
        self.logits = self.logits + bias

    @torch.no_grad()
    def _ask(self, network: SplitNetwork) -> tuple[Tensor, Tensor]:
        """Logits (N, classes) and features (N, C), each the mean of two views."""
        network.eval()
        views, answers = self._views, []
        for batch in progress(torch.arange(len(views.windows)).split(views.batch_size), "Guessing"):
            one, other = map(network.features, views.pair(batch))
            logits = network.classify(one) + network.classify(other)
            answers.append((logits.cpu() / 2, (one + other).mean((2, 3, 4)).cpu() / 2))
        logits, features = map(torch.cat, zip(*answers, strict=True))
        return logits, features

    def _measure(self, network: SplitNetwork, part: nn.Module, chances: Tensor) -> None:
        """The BatchNorm statistics of `part`, over whole batches of windows drawn by `chances`."""
        size = self._views.batch_size
        batches = max(1, min(CALIBRATION_WINDOWS, 4 * len(chances)) // size)
        drawn = torch.multinomial(chances, batches * size, replacement=True)
        videos = progress(self._views.plain(drawn), "Measuring BatchNorm", batches)
        recalibrate(network, ((video,) for video in videos), part)

    def _blend(self, copy: nn.Module, share: float) -> None:
        learned = copy.state_dict()
        for name, value in self._network.state_dict().items():
            if value.is_floating_point():
                value.lerp_(learned[name], share)
