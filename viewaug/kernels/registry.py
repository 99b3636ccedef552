"""Registering an operator with `torch.library`: its kernels, its shapes and its gradient."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

_LIBRARY = torch.library.Library("viewaug", "DEF")


def is_traced(x: Tensor) -> bool:
    return torch.compiler.is_exporting() or torch.jit.is_tracing() or not isinstance(x, Tensor)


def runs_kernels(x: Tensor) -> bool:
    """False where only plain operators will do: exports, traces, `vmap`, forward gradients."""
    if is_traced(x):
        return False
    transformed = torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0
    return x.numel() > 0 and not transformed


def define(name: str, kernel: Callable[..., Any], shapes: Callable[..., Any]) -> Callable[..., Any]:
    """Make `torch.ops.viewaug.<name>` of a kernel. `shapes` stands in for it when tracing."""
    _LIBRARY.define(name + torch.library.infer_schema(kernel, mutates_args=()))
    _LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(f"viewaug::{name}", shapes, lib=_LIBRARY)
    operator = getattr(torch.ops.viewaug, name).default
    return lambda *arguments: operator(*arguments) if _observed() else kernel(*arguments)


def unless_observed(
    kernel: Callable[..., Any], reference: Callable[..., Any]
) -> Callable[..., Any]:
    """For a kernel that only saves calls, which a compiler would save too."""
    return lambda *arguments: (reference if _observed() else kernel)(*arguments)


def differentiable(
    name: str,
    reference: Callable[..., Any],
    forward: Callable[..., Any],
    backward: Callable[..., Any],
    *,
    tensors: int = 3,
    reads_output: bool = False,
    selective: bool = False,
) -> Callable[..., Any]:
    """Define an operator whose first arguments are `tensors` tensors (or None), and its gradient.

    `backward` takes the outputs' gradients, then the first output if it `reads_output`, then the
    operator's own arguments. It returns one gradient for each of the tensors. If it is `selective`
    it also takes a list of which are wanted, and the others are empty.
    """

    def gradient_shapes(*arguments: Any) -> tuple[Tensor, ...]:
        given: list[Any] = [each for each in arguments if each is None or isinstance(each, Tensor)]
        wanted = arguments[-1] if selective else [True] * tensors
        return tuple(
            t.new_empty(t.shape) if t is not None and needed else given[0].new_empty(0)
            for t, needed in zip(given[-tensors:], wanted, strict=True)
        )

    def remember(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.save_for_backward(*(output[:1] if reads_output else ()), *inputs[:tensors])
        ctx.options = inputs[tensors:]

    def gradients(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            found = reference_gradients(reference, grads, ctx.saved_tensors[-tensors:], ctx.options)
        else:
            wanted = [list(ctx.needs_input_grad[:tensors])] if selective else []
            found = run_backward(*grads, *ctx.saved_tensors, *ctx.options, *wanted)
        return tuple(
            [found[i] if needed else None for i, needed in enumerate(ctx.needs_input_grad)]
        )

    def recorded(ctx: Any, *inputs: Any) -> Any:
        output = forward(*inputs)
        remember(ctx, inputs, output)
        return output

    def call(*arguments: Any) -> Any:
        if _observed():
            return operator(*arguments)
        return direct.apply(*arguments) if torch.is_grad_enabled() else forward(*arguments)

    define(name, forward, reference)
    run_backward = define(f"{name}_backward", backward, gradient_shapes)
    operator = getattr(torch.ops.viewaug, name).default
    torch.library.register_autograd(operator, gradients, setup_context=remember, lib=_LIBRARY)
    methods = {"forward": staticmethod(recorded), "backward": staticmethod(gradients)}
    direct: Any = type(name, (torch.autograd.Function,), methods)
    return call


def reference_gradients(
    reference: Callable[..., Any], grads: Any, tensors: Any, options: tuple[Any, ...]
) -> list[Tensor | None]:
    """Gradients that can be differentiated again, as `create_graph=True` asks."""
    # Aliases, because one input may descend from another and would be counted twice.
    aliases = [t if t is None else t.view_as(t) for t in tensors]
    wanted = [t for t in aliases if t is not None and t.requires_grad]
    outputs = reference(*aliases, *options)
    pairs = zip([outputs] if isinstance(outputs, Tensor) else outputs, grads, strict=True)
    outputs, grads = zip(*(pair for pair in pairs if pair[0].requires_grad), strict=True)
    found = iter(torch.autograd.grad(outputs, wanted, grads, create_graph=True))
    return [next(found) if t is not None and t.requires_grad else None for t in aliases]


def _observed() -> bool:
    """Whether a compiler or a dispatch mode must see the operator.

    If not, calls go straight to the kernel: on small clips the dispatcher costs as much as it.
    """
    return torch.compiler.is_compiling() or torch._C._len_torch_dispatch_stack() > 0
