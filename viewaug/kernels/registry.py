"""Registering an operator with `torch.library`: its kernels, its shapes and its gradient."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

_LIBRARY = torch.library.Library("viewaug", "DEF")


def define(name: str, kernel: Callable[..., Any], shapes: Callable[..., Any]) -> Any:
    """Make `torch.ops.viewaug.<name>` of a CPU kernel. `shapes` stands in for it when tracing."""
    _LIBRARY.define(name + torch.library.infer_schema(kernel, mutates_args=()))
    _LIBRARY.impl(name, kernel, "CPU")
    torch.library.register_fake(f"viewaug::{name}", shapes, lib=_LIBRARY)
    return getattr(torch.ops.viewaug, name).default


def differentiable(
    name: str,
    reference: Callable[..., Any],
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    reads_output: bool = False,
) -> Any:
    """Define an operator whose first three arguments are tensors (or None), and its gradient.

    `backward` takes the outputs' gradients, then the first output if it `reads_output`, then the
    operator's own arguments. It returns the gradients of the three tensors.
    """

    def gradient_shapes(*arguments: Any) -> tuple[Tensor, ...]:
        tensors = [each for each in arguments if each is None or isinstance(each, Tensor)][-3:]
        return tuple(
            tensors[0].new_empty(0) if t is None else t.new_empty(t.shape) for t in tensors
        )

    def remember(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(*(output[:1] if reads_output else ()), *inputs[:3])
        ctx.options = inputs[3:]

    def gradients(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        found = backward_operator(*grads, *ctx.saved_tensors, *ctx.options)
        return tuple(found[i] if needed else None for i, needed in enumerate(ctx.needs_input_grad))

    operator = define(name, forward, reference)
    backward_operator = define(f"{name}_backward", backward, gradient_shapes)
    torch.library.register_autograd(operator, gradients, setup_context=remember, lib=_LIBRARY)
    return operator
