"""Miniature jobs on a real Slurm. `make test-slurm` starts one, and runs these."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.commands import ROOT, assert_same_weights, metrics, small, train

VIEWAUG = sys.executable, "-m", "viewaug"
JOB = "trainer.max_epochs=3", "batch_size=4"


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("unbroken"), *JOB)


def run(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def sbatch(folder, options, *command):
    """The logs of a job, once it has ended."""
    submit = ["sbatch", "--wait", "--mem=1G", "--open-mode=append", *options]
    done = subprocess.run([*submit, "--wrap", shlex.join(command)], timeout=900)
    logs = [path.read_text() for path in sorted(folder.glob("slurm-*.out"))]
    assert done.returncode == 0, logs
    return logs


def interrupted_by(signal):
    return f"trainer.callbacks=[{{_target_:tests.slurm.interrupt.Interrupt,signal:{signal}}}]"


def starts(log):
    return re.findall(r"Starting at epoch (\d)", log)


def test_prepare_as_an_array(tmp_path, capsys):
    cache = f"cache_dir={tmp_path}/cache"
    overrides = small(cache, "hydra.run.dir=prepared")
    logs = sbatch(tmp_path, ["--array=1-2"], *VIEWAUG, "prepare", *overrides)
    firsts = [int(re.search(r"Caching depth of (\d+)", log)[1]) for log in logs]
    assert len(logs) == 2 and sum(firsts) == len(list(tmp_path.glob("cache/depth/*/*.bin")))
    train(tmp_path / "run", cache)
    assert "Caching" not in capsys.readouterr().err


def test_a_job_requeued_mid_epoch_ends_with_the_weights_of_an_unbroken_one(tmp_path, unbroken):
    overrides = small(*JOB, interrupted_by("USR1"), "workers=1", "hydra.run.dir=run")
    (log,) = sbatch(tmp_path, ["--requeue"], "srun", *VIEWAUG, "train", *overrides)
    assert starts(log) == ["0", "1"] and "Traceback" not in log, log
    assert_same_weights(tmp_path / "run", unbroken)
    assert not list(tmp_path.rglob("hpc_ckpt*"))


def test_a_sweep_on_the_shipped_launcher_outlives_its_time_limit(tmp_path, unbroken):
    overrides = small(*JOB, interrupted_by("USR2"), "seed=0,1", "workers=1")
    # submitit takes a signal within ten minutes of the limit for the limit's own.
    run(*VIEWAUG, "train", "-m", "hydra/launcher=slurm", "hydra.launcher.timeout_min=9", *overrides)
    (sweep,) = tmp_path.glob("multirun/*/*")
    logs = [path.read_text() for path in sorted(sweep.glob(".submitit/*/*_log.out"))]
    assert list(map(starts, logs)) == [["0", "1"], ["0"]], logs
    assert "this job is timed-out" in logs[0]
    assert_same_weights(sweep / "0", unbroken)
    assert metrics(sweep / "1")["unseen"]["clips"] == 24


def test_two_tasks_of_srun_train_as_one_task_with_two_devices_does(tmp_path):
    salloc = "salloc", "--job-name=interactive", "--ntasks=2", "--mem=1G"  # As a shell's is named.
    for tasks in (2, 1):
        overrides = small("trainer.devices=2", "batch_size=4", f"hydra.run.dir={tasks}")
        log = run(*salloc, "srun", f"--ntasks={tasks}", *VIEWAUG, "train", *overrides)
        assert log.count("The run is in") == log.count("in 2 processes") == 1
    assert_same_weights(tmp_path / "1", tmp_path / "2")


def test_a_command_typed_in_a_shell_of_several_tasks_is_one_task():
    count = shlex.join([sys.executable, "-c", "import viewaug.slurm as s; print('of', s.tasks())"])
    shell = "srun", "--ntasks=2", "--mem=1G", "--pty", "bash", "-c"
    script = f"{count}; srun --overlap {count}; true"
    typed = run("script", "--quiet", "--command", shlex.join([*shell, script]), "/dev/null")
    assert re.findall(r"of (\d)", typed) == ["1", "2", "2"], typed
