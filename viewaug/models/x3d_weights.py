"""Pretrained X3D weights: the published Kinetics-400 files by name, or a file of the user's."""

import http.client
import pickle
from pathlib import Path

import torch
from torch import Tensor, nn

from viewaug.errors import UserError
from viewaug.files import atomic
from viewaug.terminal import say

_ZOO = "https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics"
PUBLISHED = {f"x3d_{size}": f"{_ZOO}/X3D_{size.upper()}.pyth" for size in ("xs", "s", "m", "l")}
_CLASSIFIER = ("blocks.5.proj.weight", "blocks.5.proj.bias")
_RUN_MODEL = "model.pt"
_REMEDY = (
    f"Set model.weights (in Python, `pretrained`) to one of {', '.join(PUBLISHED)}, to a file, "
    "to a run's folder, or to null to train from scratch."
)


def load_weights(network: nn.Module, source: str | Path) -> None:
    """Fill `network` from a published name, a file or a run. A classifier that misfits is new."""
    path = _download(PUBLISHED[str(source)]) if source in PUBLISHED else Path(source).expanduser()
    if path.is_dir():
        path /= _RUN_MODEL
    if not path.is_file():
        raise UserError(
            f"The weights '{source}' are no published name, file or finished run. {_REMEDY}"
        )
    given, own = _read(path), network.state_dict()
    shared = [name for name in own if name not in _CLASSIFIER]
    misfits = sorted(given.keys() - own.keys()) + [
        name
        for name in shared
        if not (_fits(given, own, name) or name.endswith("num_batches_tracked"))
    ]
    if misfits:
        raise UserError(
            f"The weights in {path} are for another network: {len(misfits)} tensors are missing, "
            f"unknown or of another shape, such as {misfits[0]}. "
            f"Choose the model they were made for. {_REMEDY}"
        )
    if not all(_fits(given, own, name) for name in _CLASSIFIER):
        say(f"The weights in {path.name} are for other classes: the classifier starts anew.")
        given |= {name: own[name] for name in _CLASSIFIER}
    network.load_state_dict(own | given)


def _fits(given: dict[str, Tensor], own: dict[str, Tensor], name: str) -> bool:
    return isinstance(given.get(name), Tensor) and given[name].shape == own[name].shape


def _download(url: str) -> Path:
    """Fetch once into torch.hub's folder, where pytorchvideo keeps the same files."""
    path = Path(torch.hub.get_dir(), "checkpoints", url.rpartition("/")[2])
    if not path.is_file():
        try:
            with atomic(path) as draft:
                torch.hub.download_url_to_file(url, str(draft))
        except (OSError, http.client.HTTPException) as error:
            raise UserError(
                f"The Kinetics weights could not be fetched ({error}). Download {url} on another "
                "machine and give the file as model.weights=FILE (in Python, `pretrained`), "
                "or set model.weights=null to train from scratch."
            ) from error
    return path


def _read(path: Path) -> dict[str, Tensor]:
    """The tensors of a pytorchvideo checkpoint, of a run's model, or of a bare state dict."""
    advice = f"It must hold an X3D's state dict; if a download was cut short, delete it. {_REMEDY}"
    try:
        content = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, LookupError, RuntimeError, ValueError, pickle.PickleError) as error:
        raise UserError(f"{path} cannot be read as weights. {advice}") from error
    match content:
        case {"model_state": dict(tensors)} | {"payload": {"weights": dict(tensors)}}:
            return dict(tensors)
        case dict() if all(isinstance(value, Tensor) for value in content.values()):
            return dict(content)
    raise UserError(f"{path} holds no X3D's named tensors. {advice}")
