"""Finding pretrained models, on this machine before any download; and where they run."""

import contextlib
import http.client
import json
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from viewaug.errors import UserError
from viewaug.files import atomic

if TYPE_CHECKING:
    import torch

FOLDER = "VIEWAUG_MODELS"
"""The environment variable that names a folder of pretrained files."""

OFFLINE = "model=x3d_tiny recipe=baseline, without a crop, needs no download."

_WEIGHTS = "model.safetensors", "pytorch_model.bin"


def local_model(name: str) -> Path | None:
    """The file or folder of this published name in `VIEWAUG_MODELS`, with or without its owner."""
    if not (folder := os.environ.get(FOLDER)):
        return None
    places = (Path(folder, part).expanduser() for part in (name, PurePosixPath(name).name))
    return next((place for place in places if place.exists()), None)


def unavailable(name: str, error: Exception, remedy: str) -> UserError:
    """The refusal for a model that is neither on this machine nor to be downloaded."""
    reason = (str(error).strip() or type(error).__name__).splitlines()[0]
    return UserError(f"Cannot fetch {name}: {reason}\n{remedy}\n{OFFLINE}")


def fetch(url: str, sha256: str | None = None, remedy: str = "") -> Path:
    """A published file: from `VIEWAUG_MODELS`, or downloaded once into torch.hub's folder.

    A download's SHA-256 must start with `sha256`. `remedy` ends the refusal.
    """
    if found := file_at_hand(url):
        return found
    import torch

    try:
        with atomic(path := _downloaded(url)) as draft:
            torch.hub.download_url_to_file(url, str(draft), sha256)
    except (OSError, RuntimeError, http.client.HTTPException) as error:
        advice = f"Download {url} on another machine, and set {FOLDER} to its folder. {remedy}"
        raise unavailable(path.name, error, advice.strip()) from error
    return path


def file_at_hand(url: str) -> Path | None:
    """Where `fetch` would find it without a download."""
    path = _downloaded(url)
    return local_model(path.name) or (path if path.is_file() else None)


def model_at_hand(name: str) -> Path | None:
    """The folder that has a Hugging Face model's weights, if this machine has them."""
    import huggingface_hub as hub

    folder = _folder(name)
    for file in _WEIGHTS:
        path = Path(folder, file) if folder else hub.try_to_load_from_cache(name, file)
        if isinstance(path, str | Path) and Path(path).is_file():
            return Path(path).parent
    return None


def _downloaded(url: str) -> Path:
    import torch

    return Path(torch.hub.get_dir(), "checkpoints", PurePosixPath(urlsplit(url).path).name)


def pinned(name: str, option: str) -> str:
    """The model's folder, or `name@commit`. Once a model is downloaded, this needs no network."""
    if folder := _folder(name):
        return folder
    import huggingface_hub as hub

    with explained(name, option):
        config = hub.try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            config = hub.hf_hub_download(name, "config.json")
    return f"{name}@{Path(config).parent.name}"


def published_json(name: str, file: str, option: str) -> dict[str, Any]:
    """One of a model's JSON files, read without transformers; empty if the model has none."""
    path = _published(name, file, option)
    with explained(name, option):
        return json.loads(path.read_bytes()) if path else {}


def weights_files(name: str, option: str) -> list[Path]:
    """One file, or the shards of one. What is on this machine needs no network."""
    here = model_at_hand(name)
    for file in _WEIGHTS:
        path = here / file if here else _published(name, file, option)
        if path and path.is_file():
            return [path]
    for file in _WEIGHTS:
        index = published_json(name, f"{file}.index.json", option)
        shards = sorted(set(index.get("weight_map", {}).values()))
        if paths := [path for shard in shards if (path := _published(name, shard, option))]:
            return paths
    with explained(name, option):
        raise FileNotFoundError(f"It has no {' or '.join(_WEIGHTS)}.")


def _published(name: str, file: str, option: str) -> Path | None:
    if folder := _folder(name):
        return path if (path := Path(folder, file)).is_file() else None
    import huggingface_hub as hub

    revision = pinned(name, option).rpartition("@")[2]
    with explained(name, option):
        known = hub.try_to_load_from_cache(name, file, None, revision)
        if known is not None:  # Or else it is known to be absent.
            return Path(known) if isinstance(known, str) else None
        try:
            return Path(hub.hf_hub_download(name, file, revision=revision))
        except hub.errors.RemoteEntryNotFoundError:
            return None


def from_pretrained(kind: Any, name: str, option: str, **options: Any) -> Any:
    """A transformers configuration, tokenizer or model, at the version that `pinned` names."""
    from transformers.utils import logging

    folder = _folder(name)
    revision = None if folder else pinned(name, option).rpartition("@")[2]
    logging.set_verbosity_error()  # `load_pretrained` has its own report on absent weights.
    logging.set_tqdm_hook(lambda bar, items, options: bar(*items, **options | {"disable": True}))
    with explained(name, option):
        return kind.from_pretrained(folder or name, revision=revision, **options)


def load_pretrained(model_class: Any, name: str, option: str, unused: str | None = None) -> Any:
    """The model in eval mode and float32. Only weights whose names hold `unused` may be absent."""
    model, report = from_pretrained(model_class, name, option, output_loading_info=True)
    absent = sorted(key for key in report["missing_keys"] if not (unused and unused in key))
    if absent:
        raise lacking(name, absent, model_class, option)
    return model.float().eval()


def lacking(name: str, absent: list[str], kind: type, option: str) -> UserError:
    return UserError(
        f"{name} lacks {len(absent)} weights of a {kind.__name__}, such as {absent[0]}. "
        f"Set {option} to a model of that kind."
    )


def fastest_placement() -> tuple["torch.device", "torch.dtype"]:
    """The job's device, and bfloat16 where the hardware has it."""
    import torch

    from viewaug.devices import best_device, has_bfloat16

    device = best_device()
    return device, torch.bfloat16 if has_bfloat16(device) else torch.float32


def _folder(name: str) -> str | None:
    folder = name if Path(name).is_dir() else local_model(name)
    return str(folder) if folder else None


@contextlib.contextmanager
def explained(name: str, option: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The hub, its HTTP client and safetensors share no base class.
        remedy = (
            f"Check {option} and the network. Or run `hf download {name} --local-dir "
            f"models/{name}` on another machine, and set {FOLDER} to that `models` folder."
        )
        raise unavailable(name, error, remedy) from error
