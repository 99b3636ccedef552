"""A linear head over a descriptor, which may start from what the classes' names say."""

from collections.abc import Iterable
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from viewaug.methods.teaching.student import LinearStudent

Descriptor = dict[str, Tensor]
"""Blocks (B, F), named `group.block`. The head weighs each group as a whole."""

EMBEDDING = "embedding"
"""The block that the classes' names are compared with. It is optional, and in no group."""


class Head(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, blocks: dict[str, int], embedding: int, classes: int) -> None:
        """`blocks` holds the length of each block that it reads."""
        super().__init__()
        self.blocks, width = blocks, sum(blocks.values())
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.weight = nn.Parameter(torch.zeros(width, classes))
        self.names = nn.Parameter(torch.zeros(embedding, classes))
        self.bias = nn.Parameter(torch.zeros(classes))

    def features(self, descriptor: Descriptor) -> list[Tensor]:
        """Each block (B, F), standardised and then of length 1, so that blocks weigh alike."""
        standard = (self.joined(descriptor) - self.mean) / self.spread
        return [normalize(block) for block in standard.split(list(self.blocks.values()), 1)]

    def joined(self, descriptor: Descriptor) -> Tensor:
        return torch.cat([descriptor[name] for name in self.blocks], 1)

    def forward(self, descriptor: Descriptor) -> Tensor:
        """Logits (B, classes)."""
        learnt = torch.cat(self.features(descriptor), 1) @ self.weight
        return learnt + self.bias + (descriptor[EMBEDDING] @ self.names if len(self.names) else 0)

    @torch.no_grad()
    def student(self, descriptors: Iterable[Descriptor]) -> LinearStudent:
        rows = [(self(each), torch.cat(self.features(each), 1)) for each in descriptors]
        logits, features = map(torch.cat, zip(*rows, strict=True))
        return LinearStudent(logits, features, self.weight, self.bias)

    def state(self) -> dict[str, Any]:
        weights = {name: value.cpu() for name, value in self.state_dict().items()}
        return {"blocks": self.blocks, "weights": weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        head = cls(state["blocks"], *state["weights"]["names"].shape)
        head.load_state_dict(state["weights"])
        return head
