"""From the user's settings, and a launcher's variables, to devices, processes and a precision."""

import os
from unittest.mock import patch

import pytest
import torch
from pytorch_lightning.loggers.logger import DummyLogger
from pytorch_lightning.plugins import DoublePrecision

from tests.commands import settings_of
from tests.machines.fake_cuda import listed_gpus
from viewaug import devices, slurm
from viewaug.config.training import TrainerSettings
from viewaug.errors import UserError
from viewaug.jobs.machine import on_machine
from viewaug.perception.hub import fastest_placement
from viewaug.training.options import describe, trainer_options
from viewaug.training.processes import require_processes
from viewaug.training.trainer import make_trainer


def options_of(objects=None, **settings):
    return trainer_options(TrainerSettings(**settings), objects or {})


def under_slurm(**variables):
    usual = {"JOB_ID": 7, "PROCID": 0, "LOCALID": 0, "NODEID": 0, "NNODES": 1, "STEP_ID": 0}
    usual["STEP_NUM_TASKS"] = variables.get("NTASKS")
    chosen = {f"SLURM_{k}": str(v) for k, v in (usual | variables).items() if v is not None}
    return patch.dict(os.environ, chosen)


@pytest.mark.parametrize(
    ("given", "numbers"),
    [(1, [0]), (2, [0, 1]), ("auto", [0, 1, 2]), (-1, [0, 1, 2]), ([2], [2]), ("2,0", [2, 0])],
)
def test_each_of_lightnings_forms_names_gpus(given, numbers):
    with listed_gpus(3):
        assert options_of(devices=given)["devices"] == numbers


@pytest.mark.parametrize("given", [4, [3], 0, [], [1, 1], [-1], "many", -2])
def test_gpus_that_are_not_there_are_refused(given):
    with listed_gpus(3), pytest.raises(UserError, match=r"trainer\.devices"):
        options_of(devices=given)


def test_every_model_of_a_job_follows_its_settings_and_its_rank():
    def placed(**settings):
        with on_machine(TrainerSettings(**settings)):
            assert fastest_placement()[0] == devices.best_device()
            return str(devices.best_device())

    with listed_gpus(4):
        assert (placed(accelerator="cpu"), placed(devices=[2]), placed()) == (
            "cpu",
            "cuda:2",
            "cuda:0",
        )
        with under_slurm(NTASKS=2, PROCID=1, LOCALID=1):
            assert (placed(devices=[2, 3]), placed()) == ("cuda:3", "cuda:1")


def test_jobs_side_by_side_take_the_gpus_that_are_free(tmp_path):
    with listed_gpus(4), devices.side_by_side(tmp_path):
        assert options_of(devices=2)["devices"] == [0, 1]
        for _ in range(2):  # The third job takes the place of the second.
            with devices.side_by_side(tmp_path):
                assert options_of(devices=2)["devices"] == [2, 3]
                assert options_of(devices=[0])["devices"] == [0]


def test_a_gpu_that_this_pytorch_has_no_code_for_is_named():
    v100 = {"get_device_capability": lambda _: (7, 0), "get_device_name": lambda _: "V100"}
    built = {"is_available": lambda: True, "get_arch_list": lambda: ["sm_75", "sm_100"]}
    with patch.multiple(torch.cuda, **v100, **built):
        assert devices.own_device("auto") == devices.CPU
        with pytest.raises(UserError, match="no code for the V100"):
            devices.named_device("cuda")


@pytest.mark.skipif(torch.cuda.is_available(), reason="a Mac has no CUDA")
def test_apples_gpu_is_used_only_when_it_is_asked_for():
    with patch("torch.backends.mps.is_available", lambda: True):
        assert [devices.own_device(name).type for name in ("auto", "mps")] == ["cpu", "mps"]


def test_the_precision_follows_the_hardware_and_is_printed():
    assert options_of(accelerator="cpu")["precision"] == "32-true"
    with listed_gpus(1, capability=(7, 5)):
        assert options_of()["precision"] == "32-true"
    with listed_gpus(4):
        said = describe(TrainerSettings(), options_of())
    assert "cuda:0 (Fake GPU), at precision bf16-mixed. It leaves 3 of the GPUs unused" in said


@pytest.mark.parametrize(
    ("overrides", "capable", "precision"),
    [
        (["model=x3d_xs"], True, "bf16-mixed"),
        (["model=x3d_xs"], False, "32-true"),
        (["model=x3d_xs", "model.fast=false"], True, "32-true"),
        (["model=x3d_xs", "trainer.precision=32"], True, "32-true"),
        (["model=x3d_xs", "trainer.cpu_bfloat16=false"], True, "32-true"),
        (["model=x3d_tiny"], True, "32-true"),
    ],
)
def test_a_cpu_trains_in_bfloat16_only_where_that_is_faster(overrides, capable, precision):
    settings = settings_of("trainer.accelerator=cpu", *overrides)
    with (
        patch("torch.cpu.get_capabilities", lambda: {"avx512_bf16": capable}),
        patch("torch.backends.cpu.get_cpu_capability", lambda: "AVX512"),
    ):
        options = trainer_options(settings.trainer, {}, settings.gains_from_bfloat16)
    assert options["precision"] == precision


@pytest.mark.parametrize("precision", ["bf16-true", "16-true", "64-true", "64", "16-mixed", "half"])
def test_a_precision_that_would_fail_later_or_be_replaced_is_refused(precision):
    with pytest.raises(UserError, match=r"trainer\.precision must be auto, 32-true or bf16-mixed"):
        options_of(accelerator="cpu", precision=precision)


def test_such_a_precision_is_refused_as_a_plugin_too():
    with pytest.raises(UserError, match="64-true"):
        options_of({"plugins": [DoublePrecision()]})


@pytest.mark.parametrize("variables", [{"NTASKS": 1}, {"NTASKS": 8, "STEP_NUM_TASKS": None}])
def test_one_slurm_task_starts_a_process_for_each_device(variables):
    with under_slurm(**variables):
        require_processes(options := options_of(accelerator="cpu", devices=4))
        strategy = make_trainer(options, DummyLogger(), []).strategy
        assert (strategy.world_size, strategy._start_method) == (4, "spawn")


@pytest.mark.parametrize(
    ("variables", "settings", "remedy"),
    [
        ({"NTASKS": 2}, {}, "trainer.devices=2 trainer.num_nodes=1"),
        ({"NTASKS": 4, "NNODES": 2}, {"devices": 4}, "trainer.devices=2 trainer.num_nodes=2"),
        ({"NTASKS": 4, "NNODES": 2}, {"devices": 2, "num_nodes": 2}, "--ntasks-per-node"),
        ({"NTASKS": 1}, {"num_nodes": 2}, "Start it with srun"),
    ],
)
def test_tasks_that_do_not_match_the_trainer_are_refused(variables, settings, remedy):
    with under_slurm(**variables), pytest.raises(UserError, match=remedy):
        require_processes(options_of(accelerator="cpu", **settings))


@pytest.mark.parametrize("tasks", [1, 2])
def test_lightning_neither_writes_nor_reads_checkpoints_of_its_own(tasks, tmp_path):
    options = options_of(accelerator="cpu", devices=tasks) | {"default_root_dir": tmp_path}
    with under_slurm(NTASKS=tasks):
        cluster = make_trainer(
            options, DummyLogger(), []
        )._accelerator_connector.cluster_environment
        assert not getattr(cluster, "auto_requeue", False)
        (tmp_path / "hpc_ckpt_1.ckpt").touch()
        with pytest.raises(UserError, match=r"hpc_ckpt_1\.ckpt, which another job left"):
            make_trainer(options, DummyLogger(), [])


def test_the_tasks_of_an_array_have_different_shares():
    array = {"NTASKS": 2, "ARRAY_TASK_COUNT": 2, "ARRAY_TASK_MIN": 10, "ARRAY_TASK_STEP": 5}
    shares = []
    for job, task in [(10, 0), (10, 1), (15, 0), (15, 1)]:
        with under_slurm(**array, ARRAY_TASK_ID=job, PROCID=task):
            shares.append(slurm.share())
    assert shares == [(number, 4) for number in range(4)]


@pytest.mark.parametrize(
    ("variables", "terminal", "tasks"),
    [
        ({"JOB_NAME": "interactive"}, None, 4),  # salloc, then srun.
        ({"JOB_NAME": "interactive", "STEP_NUM_TASKS": None}, "/dev/pts/1", 1),  # salloc alone.
        ({"JOB_NAME": "mine", "PTY_PORT": 1}, "/dev/pts/1", 1),  # Typed after srun --pty bash.
        ({"JOB_NAME": "bash", "PTY_PORT": 1}, None, 4),  # Another srun from that shell.
        ({"PTY_PORT": 1, "TASK_PID": os.getpid()}, "/dev/pts/1", 4),  # srun --pty python.
    ],
    ids=range(5),
)
def test_tasks_are_counted_whatever_the_job_is_named(variables, terminal, tasks):
    with under_slurm(NTASKS=4, **variables), patch("psutil.Process.terminal", lambda _: terminal):
        assert slurm.tasks() == tasks
