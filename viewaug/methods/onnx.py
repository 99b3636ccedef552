"""A network as an ONNX file, checked against the model's own scores before it is written."""

import json
import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.files import atomic

FORMAT = 1
TOLERANCE = 1e-4
"""The most by which a score may differ between ONNX Runtime and PyTorch."""


class _Probabilities(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: list[Tensor]) -> Tensor:
        return self.network(*inputs).softmax(1)


def require_export_extra() -> None:
    if not all(map(find_spec, ("onnx", "onnxruntime", "onnxscript"))):
        raise UserError('Export needs its extra. In the checkout: pip install ".[export]"')


def write_onnx(
    network: nn.Module,
    inputs: dict[str, Tensor],
    expected: np.ndarray,
    classes: list[str],
    preprocessing: dict[str, Any],
    path: Path,
) -> float:
    """Write a network that gives logits, with `scores` as its output. Return the worst error.

    Args:
        inputs: Its arguments by name, each for a batch of three.
        expected: The probabilities (3, classes) that they should give.
        preprocessing: All that `Method.onnx_inputs` needs, with the name of the `method`.
    """
    require_export_extra()
    from onnxscript import optimizer

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    program = torch.onnx.export(
        _Probabilities(network).eval(),
        ([batch[:2] for batch in inputs.values()],),
        input_names=list(inputs),
        output_names=["scores"],
        dynamic_shapes=([{0: "batch"}] * len(inputs),),
        verbose=False,
        optimize=False,
    )
    assert program
    # A second round would add an eighth to the time, for what runtimes do as they load.
    optimizer.optimize(program.model, num_iterations=1)
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, with this machine's paths.
    facts = {"viewaug_format": FORMAT, "classes": classes, "preprocessing": preprocessing}
    program.model.metadata_props.update({key: json.dumps(value) for key, value in facts.items()})
    with atomic(path) as draft:
        program.save(draft, external_data=False)
        return _check(draft, inputs, expected)


def _check(path: Path, inputs: dict[str, Tensor], expected: np.ndarray) -> float:
    """Compare on batches of other sizes than the traced one."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    errors = [
        session.run(None, {name: batch[:size].numpy() for name, batch in inputs.items()})[0]
        - expected[:size]
        for size in (1, 3)
    ]
    error = float(np.abs(np.concatenate(errors)).max())
    if not error <= TOLERANCE:
        raise UserError(
            f"The ONNX model's scores differ from PyTorch's by {error:.2g}, so it was not written. "
            "Upgrade torch, onnxscript and onnxruntime together."
        )
    return error
