"""A Hugging Face model's weights, read into a module without transformers."""

import re
from collections.abc import Callable, Mapping
from typing import TypeVar

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.perception.hub import explained, lacking, weights_files

M = TypeVar("M", bound=nn.Module)


def read_weights(name: str, option: str, renames: Mapping[str, str]) -> dict[str, Tensor]:
    """Float32, and mapped rather than read. Each pattern of `renames` is replaced in turn."""
    stored: dict[str, Tensor] = {}
    for path in weights_files(name, option):
        with explained(name, option):
            if path.suffix == ".safetensors":
                stored |= load_file(path)
            else:
                stored |= torch.load(path, "cpu", weights_only=True)
    weights = {}
    for key, value in stored.items():
        for pattern, replacement in renames.items():
            key = re.sub(pattern, replacement, key)
        weights[key] = value.float()
    return weights


def filled(build: Callable[[], M], weights: Mapping[str, Tensor], name: str, option: str) -> M:
    """The frozen module that `build` makes, which must find all of its own among the `weights`."""
    with torch.device("meta"):
        module = build()
    wanted = module.state_dict()
    if absent := [key for key in wanted if key not in weights]:
        raise lacking(name, absent, type(module), option)
    if odd := [key for key, value in wanted.items() if value.shape != weights[key].shape]:
        raise UserError(f"{name}'s {odd[0]} does not fit its config.json. Check {option}.")
    module.load_state_dict({key: weights[key] for key in wanted}, assign=True)
    return module.eval().requires_grad_(False)
