"""A fast path is used only where it is right, and the fastest of those."""

import sys
from unittest.mock import Mock, patch

import pytest
import torch

import viewaug
from tests.commands import settings_of
from tests.kernels.agreement import taps
from tests.machines.fake_cuda import listed_gpus
from viewaug.cli.main import main
from viewaug.data.cache.store import Cache
from viewaug.devices import CPU
from viewaug.jobs import doctor
from viewaug.kernels import operators, trials, trust
from viewaug.kernels.splat import splat, splat_reference
from viewaug.kernels.trials import Trial
from viewaug.methods.network.layout import tune_layout
from viewaug.models import x3d_fused
from viewaug.models.x3d_trials import Work

SMALL = Work("tiny", (2, 3, 2, 64, 64), CPU)


@pytest.fixture(autouse=True)
def undecided():
    trust._verdict.cache_clear()
    trust._mention.cache_clear()
    yield
    trust._verdict.cache_clear()


@pytest.fixture(scope="module")
def settings():
    return settings_of()


@pytest.mark.parametrize(
    ("breakage", "reason"),
    [
        (patch.object(operators, "splat", lambda *given: 2 * splat_reference(*given)), "differ"),
        (patch.object(operators, "splat", lambda *given: splat_reference(*given) / 0), "by inf"),
        (patch.dict(sys.modules, {"viewaug.kernels.examples": None}), "ModuleNotFoundError"),
        (patch("viewaug.kernels.cpu.launch._parallel_for", lambda *_: 1), "could not run"),
        (patch("viewaug.kernels.registry.forward_ad", None), "AttributeError"),
    ],
)
def test_a_kernel_that_is_wrong_or_cannot_load_gives_way_and_says_so_once(breakage, reason, capsys):
    arguments = taps(2, 6, 3)
    with breakage:
        for mode in (torch.enable_grad, torch.inference_mode):
            with mode():
                assert torch.equal(splat(*arguments), splat_reference(*arguments))
    (line,) = capsys.readouterr().err.splitlines()
    assert "in place of the splat kernels" in line and reason in line


def test_a_wrong_gradient_keeps_the_kernels_from_training_only(capsys):
    def steeper(*arguments, right=operators.activate):
        y = right(*arguments)
        return 2 * y - y.detach()

    network, video = viewaug.x3d("tiny", 3).eval(), torch.rand(1, 3, 2, 32, 32)
    state = torch.get_rng_state()
    with (
        patch.object(operators, "activate", steeper),
        patch.object(x3d_fused, "run_stem", wraps=x3d_fused.run_stem) as fused,
    ):
        plain = network(video)
        assert not fused.called and "in place of the x3d kernels" in capsys.readouterr().err
        with torch.inference_mode():
            torch.testing.assert_close(network(video), plain)
        assert fused.called
    assert torch.equal(torch.get_rng_state(), state)


def test_a_step_is_timed_by_its_best_call_after_the_first():
    with patch.object(trials, "perf_counter", side_effect=[0, 1, 10, 15, 20, 23, 30, 34]):
        assert trials.step_seconds(Mock(), CPU) == 3


@pytest.mark.parametrize(
    ("planar", "channels_last", "chosen", "remembered"),
    [
        ({"seconds": 2}, {"seconds": 1}, "channels-last", True),
        ({"seconds": 1}, {"seconds": 2}, "planar", True),
        ({"seconds": 2}, {"seconds": 1, "fault": "differs"}, "planar", True),
        ({"fault": "no memory"}, {"seconds": 9}, "channels-last", True),
        ({"fault": "no memory"}, {"fault": "no memory"}, "planar", False),
    ],
)
def test_the_fastest_layout_that_agrees_is_used(
    planar, channels_last, chosen, remembered, settings, tmp_path
):
    outcomes, network = {"planar": planar, "channels-last": channels_last}, viewaug.x3d("tiny", 3)
    trial = Mock(side_effect=lambda name, layout: Trial(name, **outcomes[layout]))
    with (
        listed_gpus(1),
        patch.object(Work, "trial", trial),
        patch("torch.backends.cudnn.version", int),
    ):
        for precision in ("bf16-mixed", "bf16-mixed", "32-true"):
            context = Mock(cache=Cache(tmp_path), options={"precision": precision})
            tune_layout(network, settings, context)
            assert network.blocks[0].layout == network.blocks[3].res_blocks[1].layout == chosen
    assert trial.call_count == (4 if remembered else 6)


def test_a_trial_notices_one_wrong_depthwise_layer():
    def shifted(x, affine, weight, activation, stride, right=operators.depthwise):
        wrong = weight.flip(-1) if len(weight) > 100 else weight
        return right(x, affine, wrong, activation, stride)

    with patch.object(operators, "depthwise", shifted):
        assert "differ" in SMALL.trial("wrong").fault


def test_doctor_reports_each_path_and_fails_with_one(capsys):
    wrong = patch.object(operators, "paint_motion", lambda clips, *_: clips)
    with (
        wrong,
        patch.object(doctor, "ON_CPU", SMALL),
        pytest.raises(SystemExit, match="1 of these"),
    ):
        main(["doctor", "--device", "cpu"])
    report = capsys.readouterr().out
    assert torch.__version__.partition("+")[0] in report and "x3d_tiny.safetensors" in report
    assert report.count("  ok") == len(trust.GROUPS) + 1 and report.count(" ms  ok") == 2
    assert "FAILED" in next(line for line in report.splitlines() if "motion" in line)


def test_doctor_goes_on_to_a_gpus_paths():
    """The CPU stands in for the GPU in the operators' trials, and the steps are only listed."""
    on = doctor._on
    with (
        listed_gpus(1),
        patch.object(trust, "check", lambda group, gradients: Trial(group)),
        patch.object(Work, "trial", lambda _, name, *__, **___: Trial(name)),
        patch.object(doctor, "_on", lambda _, *arguments: on(CPU, *arguments)),
    ):
        found = [t for t in doctor.trials(torch.device("cuda:0")) if t.name.startswith("cuda")]
    assert not any(trial.fault for trial in found)
    assert [trial.error < 1e-4 for trial in found[:3]] == [True] * 3
    assert [trial.name.split()[-1] for trial in found[3:7]] == ["planar", "channels-last"] * 2
