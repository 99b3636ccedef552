"""Replayed layers train as the layers themselves do: on a GPU, or else on a stand-in for graphs."""

import copy
from contextlib import contextmanager

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from viewaug.kernels.gpu.graphs import replayed

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Tape(TorchDispatchMode):
    """As a CUDA graph does, it repeats operators on the very memory that they first used."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, arguments=(), named=None):
        results = operator(*arguments, **(named or {}))
        if not operator.is_view:
            self.calls.append((operator, arguments, named or {}, results))
        return results

    @torch.no_grad()
    def replay(self):
        for operator, arguments, named, results in self.calls:
            again = tree_leaves(operator(*arguments, **named))
            for old, new in zip(tree_leaves(results), again, strict=True):
                old.copy_(new)

    def pool(self):
        return None


@pytest.fixture
def layers(monkeypatch):
    @contextmanager
    def capture(tape, *_, **__):
        with tape:
            yield

    if DEVICE == "cpu":
        monkeypatch.setattr(torch.cuda, "CUDAGraph", Tape)
        monkeypatch.setattr(torch.cuda, "Stream", str)
        monkeypatch.setattr(torch.cuda, "graph", capture)
    torch.manual_seed(0)
    return nn.ModuleList([nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2)]).to(DEVICE)


def test_gradients_accumulate_and_follow_changes_of_shape_and_of_what_learns(layers):
    def history(layers, run):
        torch.manual_seed(1)
        optimiser, seen, replays = torch.optim.SGD(layers.parameters(), 0.1), [], []
        for step, batch in enumerate([5, 5, 5, 5, 2, 5, 5, 5, 5]):
            layers[0].bias.requires_grad_(step < 7)
            y = run(layers, x := torch.randn(batch, 3, device=DEVICE, requires_grad=True))
            y.square().sum().backward()
            seen += y, x.grad
            replays.append("Replay" in y.grad_fn.name())
            if step % 2:
                optimiser.step()
                optimiser.zero_grad()
        return [*seen, *layers.parameters()], replays

    expected, _ = history(copy.deepcopy(layers), lambda layers, x: nn.Sequential(*layers)(x))
    found, replays = history(layers, replayed)
    torch.testing.assert_close(found, expected)
    assert replays == [0, 1, 1, 1, 0, 0, 1, 0, 1]


def test_a_backward_pass_whose_activations_were_written_over_is_refused(layers):
    x = torch.randn(5, 3, device=DEVICE)
    replayed(layers, x).sum().backward()
    earlier, _ = replayed(layers, x), replayed(layers, 2 * x)
    with pytest.raises(RuntimeError, match="one backward pass after each"):
        earlier.sum().backward()
