"""Starting weights from a file or a run. Each function ends its refusals with a `remedy`."""

import pickle
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.terminal import say

RUN_MODEL = "model.pt"


def read_tensors(path: Path, remedy: str) -> dict[str, Tensor]:
    """The tensors of a pytorchvideo or timm checkpoint, a run's model, or a bare state dict."""
    advice = f"It must hold a state dict; if a download was cut short, delete it. {remedy}"
    damage = (OSError, EOFError, LookupError, RuntimeError, ValueError)
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (*damage, pickle.PickleError, SafetensorError) as error:
        raise UserError(f"{path} cannot be read as weights. {advice}") from error
    match content:
        case (
            {"model_state": dict(tensors)}
            | {"state_dict": dict(tensors)}
            | {"payload": {"weights": dict(tensors)}}
        ):
            return dict(tensors)
        case dict() if all(isinstance(value, Tensor) for value in content.values()):
            return dict(content)
    raise UserError(f"{path} holds no network's named tensors. {advice}")


def fill(network: nn.Module, given: dict[str, Tensor], path: Path, remedy: str) -> None:
    """Load the tensors that `path` held. A classifier, the head's `proj`, that misfits is new."""
    own = network.state_dict()
    head = len(list(network.get_submodule("blocks").children())) - 1
    classifier = [f"blocks.{head}.proj.{kind}" for kind in ("weight", "bias")]

    def fits(name: str) -> bool:
        return isinstance(given.get(name), Tensor) and given[name].shape == own[name].shape

    misfits = sorted(given.keys() - own.keys()) + [
        name
        for name in own
        if not (name in classifier or fits(name) or name.endswith("num_batches_tracked"))
    ]
    if misfits:
        raise UserError(
            f"The weights in {path} are for another network: {len(misfits)} tensors are missing, "
            f"unknown or of another shape, such as {misfits[0]}. "
            f"Choose the model they were made for. {remedy}"
        )
    if not all(map(fits, classifier)):
        say(f"Starting from the weights in {path.name}, with a new classifier for these classes.")
        given = given | {name: own[name] for name in classifier}
    network.load_state_dict(own | given)
