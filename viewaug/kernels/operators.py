"""The CPU's operators, on float32. X3D's also take features in bfloat16."""

from viewaug.kernels.activation import activate_reference
from viewaug.kernels.cpu import activate as cpu_activate
from viewaug.kernels.cpu import batch_norm as cpu_batch_norm
from viewaug.kernels.cpu import depthwise as cpu_depthwise
from viewaug.kernels.cpu import depthwise_gradient
from viewaug.kernels.cpu import excite as cpu_excite
from viewaug.kernels.cpu import folded as cpu_folded
from viewaug.kernels.cpu import motion as cpu_motion
from viewaug.kernels.cpu import pointwise as cpu_pointwise
from viewaug.kernels.cpu import splat as cpu_splat
from viewaug.kernels.cpu import stem as cpu_stem
from viewaug.kernels.cpu import zbuffer as cpu_zbuffer
from viewaug.kernels.motion import paint_motion_reference
from viewaug.kernels.references import (
    batch_norm_reference,
    depthwise_reference,
    excite_reference,
    fold_reference,
    folded_pointwise_reference,
    pointwise_reference,
    stem_reference,
    track_reference,
)
from viewaug.kernels.registry import define, differentiable, unless_observed
from viewaug.kernels.splat import splat_reference
from viewaug.kernels.zbuffer import zbuffer_reference

excite = differentiable(
    "excite", excite_reference, cpu_excite.forward, cpu_excite.backward, tensors=6
)
pointwise = differentiable(
    "pointwise",
    pointwise_reference,
    cpu_pointwise.forward,
    cpu_pointwise.backward,
    reads_output=True,
)
depthwise = differentiable(
    "depthwise",
    depthwise_reference,
    cpu_depthwise.forward,
    depthwise_gradient.backward,
    reads_output=True,
)
batch_norm = differentiable(
    "batch_norm", batch_norm_reference, cpu_batch_norm.forward, cpu_batch_norm.backward
)
activate = differentiable(
    "activate", activate_reference, cpu_activate.forward, cpu_activate.backward
)
stem = differentiable(
    "stem", stem_reference, cpu_stem.forward, cpu_stem.backward, tensors=2, selective=True
)
splat = differentiable(
    "splat", splat_reference, cpu_splat.forward, cpu_splat.backward, selective=True
)

# These have no gradient.
zbuffer = define("zbuffer", cpu_zbuffer.forward, zbuffer_reference)
paint_motion = define("paint_motion", cpu_motion.forward, paint_motion_reference)
track = unless_observed(cpu_batch_norm.track, track_reference)
fold = define("fold", cpu_batch_norm.fold, fold_reference)
folded_pointwise = define("folded_pointwise", cpu_folded.forward, folded_pointwise_reference)
