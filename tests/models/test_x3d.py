"""X3D against pytorchvideo's own network, in everything that users do with a module."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import torch.nn.functional as F
from torch import distributed, nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

from benchmarks.stock import stock_x3d
from tests.kernels.agreement import assert_close
from viewaug.errors import UserError
from viewaug.models.x3d import SIZES, x3d

ROUNDING = 5e-5
"""Of the worst layer's gradient. Measured: 1.5e-5 at most, and 3e-5 for stock in float32."""
ROUNDING_XS = 5e-4
"""Measured in training: 2.1e-4. Its 26 units end in BatchNorms of only 24 values a channel."""
ONE_RELU = 0.05
"""Measured: up to 0.027, for X3D-XS in training. On its first video, one input of the head's ReLU
is -2e-5 in float64 and 2e-5 in float32. Stock in float32 is off by as much as ours, and with that
one sign changed the error is 9e-5."""


def twins(size="tiny"):
    """Ours, and stock in float64. Random BatchNorms: stock's zeros would hide each branch."""
    torch.manual_seed(0)
    stock, ours = stock_x3d(size, 5, dropout=0), x3d(size, 5, dropout=0)
    for norm in norms(stock):
        nn.init.uniform_(norm.weight, 0.5, 1.0)
        nn.init.uniform_(norm.running_var, 0.5, 1.5)
        nn.init.normal_(norm.bias, std=0.3)
        nn.init.normal_(norm.running_mean, std=0.3)
    nn.init.normal_(stock.blocks[-1].proj.weight, std=0.1)
    ours.load_state_dict(stock.state_dict())
    return ours, stock.double()


def norms(network):
    return [module for module in network.modules() if isinstance(module, nn.BatchNorm3d)]


def video(*shape):
    return torch.randn(shape or (3, 3, 3, 37, 34), generator=torch.Generator().manual_seed(0))


def is_fused(output):
    """Whether a kernel made this output of a stage."""
    return "activate" in output.grad_fn.next_functions[0][0].name()


def gradient_errors(ours, stock, x):
    """After one step, each parameter's error as a share of its gradient's length."""
    logits = ours(x), stock(x.double())
    assert_close(*logits, 2e-4)
    for network, each in zip((ours, stock), logits, strict=True):
        network.zero_grad()
        F.cross_entropy(each, torch.arange(len(x))).backward()
    for found, expected in zip(ours.buffers(), stock.buffers(), strict=True):
        assert_close(found, expected, 1e-4)
    errors = {}
    for (name, found), expected in zip(ours.named_parameters(), stock.parameters(), strict=True):
        assert (found.grad is None) == (expected.grad is None), name
        if expected.grad is not None:
            length = expected.grad.norm().clamp_min(1e-12)
            errors[name] = float((found.grad - expected.grad).norm() / length)
    return errors


def assert_same_step(ours, stock, x, bound=ROUNDING):
    """Every layer's gradient is within `bound`, on `x` or else on one of four variations of it.

    An input of a ReLU that is within rounding of zero may fall on the other side in float32, and
    its whole gradient then comes or goes. That is chance, and another video is free of it. A fault
    in a kernel shows on all five.
    """
    for clip in x, x.flip(-1), x.flip(-2), x.flip(-1, -2), -x:
        errors = gradient_errors(ours, stock, clip)
        worst = max(errors, key=errors.get)
        assert all(error <= ONE_RELU for error in errors.values()), (worst, errors[worst])
        if errors[worst] <= bound:
            return
    pytest.fail(f"The gradient of {worst} is off by {errors[worst]:.1e}.")


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    ("size", "shape"),
    [("tiny", (3, 3, 5, 45, 37)), ("tiny", (4, 3, 1, 33, 70)), ("xs", (2, 3, 3, 40, 40))],
)
def test_outputs_gradients_and_statistics_are_stocks(size, shape, training):
    ours, stock = (network.train(training) for network in twins(size))
    bound = ROUNDING_XS if size == "xs" and training else ROUNDING
    assert_same_step(ours, stock, video(*shape), bound)


@pytest.mark.parametrize("shape", [(1, 3, 1, 1, 1), (2, 3, 13, 31, 50)])
def test_inference_is_stocks_at_any_size(shape):
    ours, stock = (network.eval() for network in twins())
    with torch.inference_mode():
        assert_close(ours(video(*shape)), stock(video(*shape).double()), 1e-5)


@pytest.mark.parametrize("size", SIZES)
def test_names_and_shapes_are_pytorchvideos(size):
    with torch.device("meta"):
        ours, stock = x3d(size, 7), stock_x3d(size, 7)
    shapes = [[(name, t.shape) for name, t in each.state_dict().items()] for each in (ours, stock)]
    assert shapes[0] == shapes[1]
    assert len(ours.blocks) == 6


def test_a_seed_draws_pytorchvideos_weights():
    states = []
    for build in x3d, stock_x3d:
        torch.manual_seed(0)
        states.append(build("tiny", 7).state_dict())
    torch.testing.assert_close(*states, atol=0, rtol=0)


def test_the_fast_path_is_the_default_and_survives_copying():
    network = x3d("tiny", 5)
    for each in network, copy.deepcopy(network), pickle.loads(pickle.dumps(network)):
        assert is_fused(each.blocks[0](video()))
        assert is_fused(each.blocks[1](video(2, 16, 2, 5, 5)))
    assert not is_fused(x3d("tiny", 5, fast=False).blocks[0](video()))


def test_eight_clips_overfit():
    """A softmax in the head would hold the loss above 1.27."""
    torch.manual_seed(0)
    network, x = x3d("tiny", 8, dropout=0), video(8, 3, 2, 32, 32)
    optimiser = torch.optim.Adam(network.parameters(), 3e-3)
    for _ in range(25):
        optimiser.zero_grad()
        loss = F.cross_entropy(network(x), torch.arange(8))
        loss.backward()
        optimiser.step()
    assert loss < 0.02


def freeze_front(network):
    network.blocks[:2].requires_grad_(False).eval()


def average_statistics(network):
    for norm in norms(network):
        norm.momentum = None
        norm.num_batches_tracked.fill_(2)


def stop_tracking(network):
    for norm in norms(network):
        norm.track_running_stats = False


def replace_activation(network):
    network.blocks[2].res_blocks[0].branch2.act_b = nn.Tanh()


def hook_inside(network):
    network.blocks[2].res_blocks[1].branch2.conv_b.register_forward_hook(lambda _, x, y: y.sin())


def dilate(network):
    conv = network.blocks[2].res_blocks[1].branch2.conv_b
    conv.dilation = conv.padding = (1, 2, 2)


def channels_last(network):
    network.to(memory_format=torch.channels_last_3d)


@pytest.mark.parametrize(
    "change",
    [
        freeze_front,
        average_statistics,
        stop_tracking,
        replace_activation,
        hook_inside,
        dilate,
        channels_last,
        nn.SyncBatchNorm.convert_sync_batchnorm,
    ],
)
def test_changes_to_the_network_take_effect(change):
    ours, stock = twins()
    change(ours)
    change(stock)
    assert_same_step(ours, stock, video())


def test_swapped_buffers_take_the_statistics():
    ours, stock = twins()
    before = copy.deepcopy(dict(ours.named_buffers()))
    swapped = copy.deepcopy(before)
    torch.func.functional_call(ours, swapped, video())
    stock(video().double())
    for name, expected in stock.named_buffers():
        assert_close(swapped[name], expected, 1e-4)
        assert torch.equal(ours.get_buffer(name), before[name])


def test_float64():
    ours, stock = twins()
    assert_close(ours.double()(video().double()), stock(video().double()), 1e-10)


def test_autocast_trains_in_bfloat16_as_closely_as_pytorchs_own():
    """Rounding flips ReLUs, whose errors a whole network of random weights would multiply."""
    ours, stock = (nn.Sequential(*network.blocks[:3]) for network in twins())

    def gradient(blocks, x):
        with torch.autocast("cpu", torch.bfloat16):
            loss = blocks(x).double().square().mean()
        return torch.cat([g.flatten() for g in torch.autograd.grad(loss, blocks.parameters())])

    exact, found = gradient(stock, video().double()), gradient(ours, video())
    errors = [(g - exact).norm() / exact.norm() for g in (found, gradient(stock.float(), video()))]
    assert errors[0] < 1.25 * errors[1] < 0.15  # Measured: 0.109 and 0.101.
    assert torch.equal(found, gradient(ours, video()))


def test_autocast_scores_in_float32():
    network = twins()[0]
    with torch.autocast("cpu", torch.bfloat16):
        assert is_fused(features := network.blocks[0](video())) and features.dtype == torch.bfloat16
        network(video()).sum().backward()
    stem = network.blocks[0].eval()
    with torch.no_grad():
        plain = stem(video())
        with torch.autocast("cpu", torch.bfloat16):
            assert torch.equal(stem(video()), plain)


def test_saliency_and_second_derivatives():
    fast = twins()[0].blocks[:2]
    plain = x3d("tiny", 5, fast=False).blocks[:2].double()
    plain.load_state_dict(fast.state_dict())
    results = []
    for blocks, dtype in (fast, torch.float32), (plain, torch.float64):
        x = video(2, 3, 2, 9, 9).to(dtype).requires_grad_()
        (saliency,) = torch.autograd.grad(
            nn.Sequential(*blocks)(x).square().sum(), x, create_graph=True
        )
        results.append(
            [saliency, *torch.autograd.grad(saliency.square().sum(), blocks.parameters())]
        )
    for found, expected in zip(*results, strict=True):
        assert_close(found, expected, 1e-3)


def test_function_transforms_and_export_use_plain_operators():
    stem, x = twins()[0].blocks[0].eval(), video(2, 3, 2, 9, 9)
    assert_close(torch.func.vmap(stem)(x[:, None])[:, 0], stem(x), 1e-5)
    exported = torch.export.export(stem, (x,))
    assert "viewaug" not in exported.graph_module.code
    assert_close(exported.module()(x), stem(x), 1e-5)


def test_torch_compile_traces_through_a_stage():
    stage, x = twins()[0].blocks[1], video(2, 16, 2, 9, 9).requires_grad_()
    compiled = torch.compile(stage, backend="aot_eager", fullgraph=True)
    grads = [torch.autograd.grad(each(x).square().sum(), x)[0] for each in (compiled, stage)]
    assert_close(*grads, 1e-5)


@pytest.fixture
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_a_step_repeats_bit_for_bit(two_threads):
    network = twins()[0]
    runs = [
        torch.autograd.grad(network(video()).square().sum(), network.parameters()) for _ in range(3)
    ]
    assert all(all(map(torch.equal, runs[0], run)) for run in runs[1:])


@pytest.mark.skipif(
    "fork" not in torch.multiprocessing.get_all_start_methods(), reason="needs fork"
)
def test_forked_workers_run_the_kernels_after_their_parent_has(two_threads):
    network = twins()[0].eval().requires_grad_(False)
    expected = network(video())
    loader = DataLoader(
        [video()],
        None,
        collate_fn=network,
        num_workers=1,
        multiprocessing_context="fork",
        timeout=60,
    )
    assert_close(next(iter(loader)), expected, 1e-5)


def test_python_threads_may_share_a_network():
    network = twins()[0].eval().requires_grad_(False)
    clips = [video(1, 3, 3, size, 40) for size in range(30, 46)]
    with ThreadPoolExecutor(4) as pool:
        assert all(map(torch.equal, pool.map(network, clips), map(network, clips)))


def test_checkpointing_and_no_grad_training_change_nothing():
    network = twins()[0]
    logits = network(video()), checkpoint(network, video(), use_reentrant=False)
    grads = [torch.autograd.grad(each.square().sum(), network.parameters()) for each in logits]
    assert all(map(torch.equal, *grads))
    with torch.no_grad():
        assert torch.equal(network(video()), logits[0])


@pytest.mark.filterwarnings("error:Grad strides")
def test_distributed_data_parallel_gets_every_gradient():
    ours, stock = twins()
    distributed.init_process_group("gloo", store=distributed.HashStore(), rank=0, world_size=1)
    try:
        wrapped = nn.parallel.DistributedDataParallel(ours)
        for _ in range(2):  # A gradient that went missing is reported by the next step.
            assert_same_step(wrapped, stock, video())
    finally:
        distributed.destroy_process_group()


def test_bad_input_is_named():
    with pytest.raises(UserError, match="tiny, xs"):
        x3d("xxl", 5)
    with pytest.raises(UserError, match="at least one class"):
        x3d("xs", 0)
    with pytest.raises(UserError, match="batch_size"):
        x3d("tiny", 5)(video(1, 3, 1, 16, 16))
    with pytest.raises(ValueError, match="do not fit"):
        x3d("tiny", 5)(video(2, 4, 2, 40, 40))
