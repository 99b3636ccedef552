"""Small temporal networks, and beside them random filters with a ridge regression."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from viewaug.methods.skeleton.features import Features, mirrored

RIDGE_SHARPNESS = 6.0
"""Turns a regression on one-hot labels into logits."""


class TemporalNetwork(nn.Module):
    """Features (B,T,F) -> logits (B,classes). On a CPU, `Linear` is a faster `Conv1d`."""

    def __init__(self, features: int, width: int, classes: int) -> None:
        super().__init__()
        self.embed = _Layer(features, width)
        self.blocks = nn.ModuleList(_Layer(3 * width, width) for _ in range(2))
        self.head = nn.Linear(2 * width, classes)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, features: Tensor) -> Tensor:
        kept = F.dropout(torch.ones_like(features[:, :1]), 0.3, self.training)
        x = F.dropout(self.embed(features * kept), 0.2, self.training)
        for level, block in enumerate(self.blocks):
            x = x + block(torch.cat(_neighbours(x, 3, 2**level), 2))
        return self.head(F.dropout(torch.cat([x.mean(1), x.amax(1)], 1), 0.2, self.training))


class _Layer(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(inputs, outputs, bias=False), nn.BatchNorm1d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        x = self.linear(x)
        return self.norm(x.flatten(0, 1)).relu().view_as(x)


class RandomFilters(nn.Module):
    """Features (B,T,F) -> (B,4*filters), after ROCKET (Dempster et al., 2020). Nothing is learned.

    Each filter runs along a random mix of two features, and is pooled over time in four ways.
    """

    chosen: Tensor
    mix: Tensor
    taps: Tensor
    bias: Tensor

    def __init__(self, features: int, filters: int) -> None:
        super().__init__()
        self.register_buffer("chosen", torch.randint(features, (2, filters)))
        self.register_buffer("mix", torch.randn(2, filters) / 2**0.5)
        self.register_buffer("taps", 0.3 + 0.6 * torch.rand(filters) * torch.randn(5, filters))
        self.register_buffer("bias", 0.7 * torch.randn(filters))

    def forward(self, features: Tensor) -> Tensor:
        mixed = (features[..., self.chosen] * self.mix).sum(2)
        response = self.bias
        for tap, shifted in enumerate(_neighbours(mixed, len(self.taps), 1)):
            response = response + shifted * self.taps[tap]
        active, time = response.relu(), torch.linspace(-1, 1, features.shape[1]).to(response)
        pools = response.amax(1), response.amin(1), active.mean(1), (active * time[:, None]).mean(1)
        return torch.cat(pools, 1)


class SkeletonNetwork(nn.Module):
    """Joints (B,T,20,3) -> logits (B,classes). A window of zeros has nobody in it."""

    ridge_weight: Tensor
    ridge_bias: Tensor
    nobody: Tensor
    """The logits of a window without a person."""
    mirror_share: Tensor
    """One half if the mirror image is scored too, and zero if that would confuse two classes."""

    def __init__(self, classes: int, width: int, members: int, filters: int) -> None:
        super().__init__()
        self.features, self.extended = Features(), Features(extended=True)
        count = self.features.count
        self.members = nn.ModuleList(TemporalNetwork(count, width, classes) for _ in range(members))
        self.filters = RandomFilters(self.extended.count, filters)
        self.register_buffer("ridge_weight", torch.zeros(4 * filters, classes))
        self.register_buffer("ridge_bias", torch.zeros(classes))
        self.register_buffer("nobody", torch.zeros(classes))
        self.register_buffer("mirror_share", torch.zeros(()))

    def member_logits(self, joints: Tensor) -> Tensor:
        """(members,B,classes)."""
        features = self.features(joints)
        return torch.stack([member(features) for member in self.members])

    def responses(self, joints: Tensor) -> Tensor:
        """What the ridge regression is given: (B,4*filters)."""
        return self._blended(self.filters(self.extended(_with_mirror_images(joints))))

    def forward(self, joints: Tensor) -> Tensor:
        learned = self._blended(self.member_logits(_with_mirror_images(joints)).mean(0))
        ridge = RIDGE_SHARPNESS * (self.responses(joints) @ self.ridge_weight + self.ridge_bias)
        logits = (learned + ridge) / 2
        return torch.where(joints.abs().flatten(1).amax(1, keepdim=True) > 0, logits, self.nobody)

    def _blended(self, rows: Tensor) -> Tensor:
        """(2B,N) of `_with_mirror_images` -> (B,N)."""
        real, mirror = rows.unflatten(0, (2, -1))
        return real.lerp(mirror, self.mirror_share)


def _with_mirror_images(joints: Tensor) -> Tensor:
    """One batch, since two passes would double an exported graph and the time to trace it."""
    return torch.cat([joints, mirrored(joints)])


def _neighbours(x: Tensor, taps: int, dilation: int) -> list[Tensor]:
    """(B,T,C) shifted in time to each tap of a convolution, with zeros beyond the ends."""
    reach = taps // 2 * dilation
    padded = F.pad(x, (0, 0, reach, reach))
    return [padded[:, tap * dilation :][:, : x.shape[1]] for tap in range(taps)]
