"""X3D's operators on an NVIDIA GPU, for training. Importing this loads Triton.

Clips are in half precision, and everything else is as on the CPU.
"""

from types import ModuleType
from typing import Any

from viewaug.kernels import references
from viewaug.kernels.activation import activate_reference
from viewaug.kernels.gpu import activate as gpu_activate
from viewaug.kernels.gpu import batch_norm as gpu_batch_norm
from viewaug.kernels.gpu import depthwise as gpu_depthwise
from viewaug.kernels.gpu import excite as gpu_excite
from viewaug.kernels.gpu import pointwise as gpu_pointwise
from viewaug.kernels.gpu import stem as gpu_stem
from viewaug.kernels.registry import differentiable


def _operator(kernels: ModuleType, reference: Any, **options: Any) -> Any:
    name = "triton_" + kernels.__name__.rpartition(".")[2]
    return differentiable(name, reference, kernels.forward, kernels.backward, **options)


stem = _operator(gpu_stem, references.stem_reference, tensors=2, selective=True)
pointwise = _operator(gpu_pointwise, references.pointwise_reference, reads_output=True)
depthwise = _operator(gpu_depthwise, references.depthwise_reference, reads_output=True)
batch_norm = _operator(gpu_batch_norm, references.batch_norm_reference)
excite = _operator(gpu_excite, references.excite_reference, tensors=6)
activate = _operator(gpu_activate, activate_reference)
track = references.track_reference
