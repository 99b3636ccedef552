"""Loading transformers models from the Hugging Face hub or a folder, and where they run."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viewaug.errors import UserError

if TYPE_CHECKING:
    import torch


def pinned(name: str, option: str) -> str:
    """The folder `name`, or `name@commit`. Once a model is downloaded, this needs no network."""
    if Path(name).is_dir():
        return name
    import huggingface_hub as hub

    with _explained(name, option):
        config = hub.try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            config = hub.hf_hub_download(name, "config.json")
    return f"{name}@{Path(config).parent.name}"


def load_pretrained(model_class: Any, name: str, option: str, unused: str | None = None) -> Any:
    """The model in eval mode. Only weights whose names hold `unused` may be absent."""
    from transformers.utils import logging

    revision = None if Path(name).is_dir() else pinned(name, option).rpartition("@")[2]
    logging.set_verbosity_error()  # Its report on absent weights is replaced by the check below.
    with _explained(name, option):
        model, report = model_class.from_pretrained(
            name, revision=revision, output_loading_info=True
        )
    absent = sorted(key for key in report["missing_keys"] if not (unused and unused in key))
    if absent:
        raise UserError(
            f"{name} lacks {len(absent)} weights of a {model_class.__name__}, such as {absent[0]}. "
            f"Set {option} to a model of that kind."
        )
    return model.eval()


def fastest_placement() -> tuple["torch.device", "torch.dtype"]:
    """The device to run on, and bfloat16 where the hardware has it."""
    import torch

    if torch.cuda.is_available():
        device, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        device, native = "cpu", torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.device(device), torch.bfloat16 if native else torch.float32


@contextlib.contextmanager
def _explained(name: str, option: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub, its HTTP client and safetensors share no base class.
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UserError(
            f"Cannot load the model {name}: {reason}\nCheck the name and the network, or set "
            f"{option} to a folder that holds the model (`hf download NAME --local-dir FOLDER`)."
        ) from error
