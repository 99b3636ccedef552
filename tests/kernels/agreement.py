"""Comparing an operator with its reference, run in float64."""

import torch


def assert_close(found, expected, tolerance):
    """Errors are relative to the tensor's largest value, since sums cancel."""
    scale = max(expected.abs().max().item(), 1.0)
    torch.testing.assert_close(found.double(), expected.double(), rtol=0, atol=tolerance * scale)


def assert_agrees(operator, reference, *arguments, tolerance=2e-5):
    """Every output, and the gradient of every float argument, under random output gradients."""
    found = _results(operator, [_leaf(each) for each in arguments])
    expected = _results(reference, [_leaf(each, torch.float64) for each in arguments])
    for ours, theirs in zip(found, expected, strict=True):
        assert_close(ours, theirs, tolerance)


def scattered(tensor):
    """The same values with the axes reversed in memory, and gaps between them."""
    reverse = list(range(tensor.dim()))[::-1]
    return torch.stack([tensor.permute(reverse)] * 2, -1)[..., 0].permute(reverse)


def taps(frames, points, channels, device="cpu"):
    """The arguments of a splat, with most weights zero."""
    torch.manual_seed(0)
    weights = (torch.rand(frames, points, 16) - 0.7).relu()
    cells = torch.randint(points, weights.shape)
    return [each.to(device) for each in (torch.randn(frames, points, channels), cells, weights)]


def _leaf(argument, dtype=None):
    if not (torch.is_tensor(argument) and argument.is_floating_point()):
        return argument
    return argument.detach().to(dtype or argument.dtype).requires_grad_()


def _results(function, arguments):
    outputs = function(*arguments)
    outputs = [outputs] if torch.is_tensor(outputs) else outputs
    generator = torch.Generator().manual_seed(1)
    # Eighths are exact in every float type.
    grads = [(torch.randint(-8, 9, y.shape, generator=generator) / 8).to(y) for y in outputs]
    leaves = [each for each in arguments if torch.is_tensor(each) and each.requires_grad]
    return [*outputs, *torch.autograd.grad(outputs, leaves, list(map(scattered, grads)))]
