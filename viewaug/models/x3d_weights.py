"""Pretrained X3D weights: published ones by name, or a file of the user's."""

import http.client
from pathlib import Path

import torch
from torch import nn

from viewaug.errors import UserError
from viewaug.files import atomic
from viewaug.models.weights import RUN_MODEL, fill, read_tensors

_ZOO = "https://dl.fbaipublicfiles.com/pytorchvideo/model_zoo/kinetics"
PUBLISHED = {f"x3d_{size}": f"{_ZOO}/X3D_{size.upper()}.pyth" for size in ("xs", "s", "m", "l")}
BUNDLED = {"x3d_tiny": Path(__file__).with_name("x3d_tiny.safetensors")}
"""From `+experiment=pretrain`, in float16 and without the classifier."""
_REMEDY = (
    f"Set model.weights (in Python, `pretrained`) to one of {', '.join(BUNDLED | PUBLISHED)}, "
    "to a file, to a run's folder, or to null to train from scratch."
)


def load_weights(network: nn.Module, source: str | Path) -> None:
    """Fill `network` from a published name, a file or a run. A classifier that misfits is new."""
    if source in BUNDLED:
        path = BUNDLED[str(source)]
    elif source in PUBLISHED:
        path = _download(PUBLISHED[str(source)])
    else:
        path = Path(source).expanduser()
    if path.is_dir():
        path /= RUN_MODEL
    if not path.is_file():
        raise UserError(
            f"The weights '{source}' are no published name, file or finished run. {_REMEDY}"
        )
    fill(network, read_tensors(path, _REMEDY), path, _REMEDY)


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
