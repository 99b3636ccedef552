import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from tests.kernels.agreement import assert_agrees, assert_close, scattered
from viewaug.kernels import operators as ops
from viewaug.kernels.activation import IDENTITY, RELU, SWISH, activate_reference, moments_reference

widths = st.sampled_from([1, 7, 16, 24, 33, 54])
clips = st.tuples(
    st.integers(1, 3), st.integers(1, 6), st.integers(1, 13), st.integers(1, 13), widths
)
activations = st.sampled_from([None, IDENTITY, RELU, SWISH])
kernels = st.sampled_from([(3, 3, 3), (5, 1, 1), (1, 3, 5)])
strides = st.integers(1, 3)

ONE_ROUNDING = 2**-8
THREE_ROUNDINGS = 3 * 2**-8
"""An input, a weight and a result may each be rounded. Measured: 0.0089 at most, of 0.0117."""


@pytest.fixture(autouse=True, params=[1, 3], ids="{}-threads".format, scope="module")
def threads(request):
    before = torch.get_num_threads()
    torch.set_num_threads(request.param)
    yield
    torch.set_num_threads(before)


def features(shape, activation=IDENTITY, dense=True):
    torch.manual_seed(0)
    x, affine = torch.randn(shape), torch.randn(shape[0], 2, shape[-1])
    if not dense:
        x, affine = scattered(x), scattered(affine)
    return x, None if activation is None else affine


@given(clips, widths, activations, st.booleans())
@example((1, 4, 10, 10, 216), 96, SWISH, True)
def test_pointwise(shape, outputs, activation, dense):
    inputs = *features(shape, activation, dense), torch.randn(outputs, shape[-1], 1, 1, 1)
    assert_agrees(ops.pointwise, ops.pointwise_reference, *inputs, activation or IDENTITY)


@given(clips, kernels, strides, activations, st.booleans())
@example((2, 3, 23, 150, 54), (3, 3, 3), 2, RELU, True)  # These two take several bands of rows.
@example((1, 4, 17, 130, 54), (3, 3, 3), 1, RELU, True)
@example((1, 1, 1, 1, 24), (5, 1, 1), 1, None, True)
def test_depthwise(shape, kernel, stride, activation, dense):
    inputs = *features(shape, activation, dense), torch.randn(shape[-1], 1, *kernel)
    assert_agrees(ops.depthwise, ops.depthwise_reference, *inputs, activation or IDENTITY, stride)


@given(clips, strides, st.sampled_from(["planar", "channels-last", "scattered"]))
def test_stem(shape, stride, layout):
    video = features((*shape[:4], 3))[0].movedim(-1, 1)
    video = {"planar": video.contiguous(), "scattered": scattered(video)}.get(layout, video)
    assert_agrees(ops.stem, ops.stem_reference, video, torch.randn(shape[-1], 3, 1, 3, 3), stride)


@given(clips, st.sampled_from([IDENTITY, RELU, SWISH]), st.booleans(), st.booleans())
def test_activate(shape, activation, residual, dense):
    inputs = *features(shape, activation, dense), torch.randn(shape) if residual else None
    assert_agrees(ops.activate, activate_reference, *inputs, activation)


@given(clips, widths, activations, st.booleans())
@example((1, 3, 9, 11, 216), 96, SWISH, True)  # Its last chunk has an odd number of rows.
def test_pointwise_in_bfloat16(shape, outputs, activation, dense):
    x, affine = features(shape, activation, dense)
    inputs = x.bfloat16(), affine, torch.randn(outputs, shape[-1], 1, 1, 1), activation or IDENTITY
    assert_agrees(ops.pointwise, ops.pointwise_reference, *inputs, tolerance=THREE_ROUNDINGS)


@given(clips, kernels, strides, activations)
@example((1, 3, 23, 150, 54), (3, 3, 3), 2, RELU)
def test_depthwise_in_bfloat16(shape, kernel, stride, activation):
    x, affine = features(shape, activation)
    inputs = x.bfloat16(), affine, torch.randn(shape[-1], 1, *kernel), activation or IDENTITY
    assert_agrees(
        ops.depthwise, ops.depthwise_reference, *inputs, stride, tolerance=THREE_ROUNDINGS
    )


@given(clips, st.sampled_from([IDENTITY, RELU, SWISH]), strides)
def test_stem_and_activate_in_bfloat16(shape, activation, stride):
    x, affine = features(shape)
    inputs = x.bfloat16(), affine, torch.randn(shape).bfloat16(), activation
    assert_agrees(ops.activate, activate_reference, *inputs, tolerance=ONE_ROUNDING)
    video, weight = torch.randn(shape[0], 3, *shape[1:4]), torch.randn(shape[-1], 3, 1, 3, 3)
    inputs = video.bfloat16(), weight, stride
    assert_agrees(ops.stem, ops.stem_reference, *inputs, tolerance=THREE_ROUNDINGS)


def test_bfloat16_is_rounded_as_in_torch():
    ties = 1 + torch.arange(8) / 2**8
    shifts = torch.cat([ties, -ties, torch.tensor([3.4e38, torch.inf, torch.nan, 0.1, 1e-30])])
    x, affine = torch.zeros(1, 1, 1, 1, len(shifts)).bfloat16(), shifts.expand(1, 2, -1).clone()
    affine[0, 0] = 1
    found = ops.activate(x, affine, None, IDENTITY).flatten()
    torch.testing.assert_close(found, shifts.bfloat16(), atol=0, rtol=0, equal_nan=True)


@given(st.integers(1, 4), widths)
def test_batch_norm(batch, channels):
    moments = moments_reference(features((batch, 2, 3, 1, channels))[0] + 1)
    weight, bias = torch.randn(2, channels)
    assert_agrees(ops.batch_norm, ops.batch_norm_reference, moments, weight, bias, 6, 1e-5)


@given(st.integers(1, 4), widths)
def test_fold(batch, channels):
    torch.manual_seed(0)
    arguments = [*torch.randn(3, channels), torch.rand(channels)], 1e-3, batch
    assert_close(ops.fold(*arguments), ops.fold_reference(*arguments), 1e-6)


@given(clips, widths, activations, st.booleans(), st.booleans(), st.booleans())
@example((2, 4, 10, 10, 54), 24, SWISH, True, True, True)
def test_folded_pointwise(shape, outputs, activation, residual, relu, dense):
    inputs = *features(shape, activation, dense), torch.randn(outputs, shape[-1], 1, 1, 1)
    norm = [*torch.randn(3, outputs), torch.rand(outputs)]
    skip = torch.randn(*shape[:4], outputs) if residual else None
    arguments = *inputs, activation or IDENTITY, norm, 1e-3, skip, relu
    assert_close(ops.folded_pointwise(*arguments), ops.folded_pointwise_reference(*arguments), 2e-5)


@given(st.integers(1, 4), widths, st.sampled_from([1, 8, 19]))
def test_excite(batch, channels, hidden):
    x, affine = features((batch, 2, 3, 1, channels))
    squeeze = torch.randn(hidden, channels, 1, 1, 1) / channels**0.5, torch.randn(hidden)
    expand = torch.randn(channels, hidden, 1, 1, 1), torch.randn(channels)
    inputs = affine, moments_reference(x), *squeeze, *expand
    assert_agrees(ops.excite, ops.excite_reference, *inputs, 6)


def test_a_large_mean_does_not_swamp_the_variance():
    x = 1000 + features((2, 4, 20, 20, 8))[0]
    _, moments = ops.pointwise(x, None, torch.eye(8)[..., None, None, None], IDENTITY)
    _, statistics = ops.batch_norm(moments, torch.ones(8), torch.zeros(8), 1600, 1e-5)
    assert_close(statistics[1], x.double().flatten(0, 3).var(0), 1e-4)


@pytest.mark.parametrize("activation", [RELU, SWISH])
def test_extreme_values_activate_as_in_torch(activation):
    x = torch.tensor([-1e4, -90, -20, 0, 20, 90, 1e30, torch.inf, torch.nan]).view(1, 1, 1, -1, 1)
    arguments = x, torch.tensor([[[1.0], [0.0]]]), None, activation
    torch.testing.assert_close(
        ops.activate(*arguments), activate_reference(*arguments), equal_nan=True
    )


def test_arguments_that_would_overrun_memory_are_refused():
    x, affine = features((2, 2, 3, 3, 8))
    for operator, *arguments in [
        (ops.pointwise, x, None, torch.ones(4, 9, 1, 1, 1), IDENTITY),
        (ops.pointwise, x, affine[:1], torch.ones(4, 8, 1, 1, 1), RELU),
        (ops.depthwise, x, None, torch.ones(7, 1, 3, 3, 3), IDENTITY, 1),
        (ops.depthwise, x, None, torch.ones(8, 1, 2, 3, 3), IDENTITY, 1),
        (ops.activate, x, affine, x[:1], RELU),
        (ops.stem, x, torch.ones(8, 3, 1, 3, 3), 2),
        (ops.track, torch.ones(2, 7), torch.ones(8), torch.ones(8), torch.tensor(0), 0.1),
        (ops.batch_norm, affine.double(), torch.ones(7), torch.ones(7), 18, 1e-5),
    ]:
        with pytest.raises(ValueError, match="fit"):
            operator(*arguments)
    with pytest.raises(TypeError, match="float32"):
        ops.activate(x.half(), affine, None, RELU)
    with pytest.raises(TypeError, match="float32"):
        ops.activate(x, affine, x.bfloat16(), RELU)


def test_registrations_pass_torchs_own_checks():
    x, affine = (each.requires_grad_() for each in features((2, 2, 5, 4, 3)))
    moments = moments_reference(x).detach().requires_grad_()

    def weights(*shape):
        return torch.randn(shape, requires_grad=True)

    gate = weights(2, 3, 1, 1, 1), weights(2), weights(3, 2, 1, 1, 1), weights(3)
    for name, arguments in {
        "pointwise": (x, None, weights(5, 3, 1, 1, 1), IDENTITY),
        "depthwise": (x, affine, weights(3, 1, 3, 3, 3), RELU, 2),
        "stem": (x.detach().movedim(-1, 1), weights(5, 3, 1, 3, 3), 2),
        "activate": (x, affine, None, RELU),
        "batch_norm": (moments, weights(3), weights(3), 40, 1e-5),
        "excite": (affine, moments, *gate, 40),
    }.items():
        torch.library.opcheck(getattr(torch.ops.viewaug, name).default, arguments)
