"""BatchNorm statistics measured afresh, where training only keeps a lagging average."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn


@torch.no_grad()
def recalibrate(
    network: nn.Module, batches: Iterable[tuple[Tensor | None, ...]], part: nn.Module | None = None
) -> None:
    """Set every statistic to its mean over `network(*batch)`, however few batches there are.

    Given a `part` of the network, only its statistics change.
    """
    part = network if part is None else part
    norms = [m for m in part.modules() if isinstance(m, nn.modules.batchnorm._BatchNorm)]
    momenta = [norm.momentum for norm in norms]
    network.eval()
    part.train()
    for count, batch in enumerate(batches, 1):
        for norm in norms:
            norm.momentum = 1 / count
        network(*batch)
    for norm, momentum in zip(norms, momenta, strict=True):
        norm.momentum = momentum
    network.eval()
