import gc
import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")

LONGEST = [
    *("cli/test_sweeps", "test_docs", "fusion/test_runs", "cli/test_resume"),
    *("cli/test_nothing_lost", "rgbd/test_experiments", "machines/test_fake_cuda"),
    *("kernels/test_elsewhere", "hf/test_runs", "cli/test_packaging", "cli/test_train"),
    *("cli/test_backbones", "skeleton/test_runs", "training/test_mirror"),
]
"""These files go first, so that the workers end together."""


def pytest_collection_modifyitems(items):
    places = {Path(__file__).parent / f"{name}.py": place for place, name in enumerate(LONGEST)}
    items.sort(key=lambda item: places.get(item.path, len(places)))


@pytest.fixture(scope="module", autouse=True)
def spare_libraries_from_collection():
    """A sweep collects garbage before each job, which would search all that was ever imported."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def real_data():
    """The folder of real footage and name lists, which may not be redistributed."""
    folder = os.environ.get("VIEWAUG_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set VIEWAUG_TEST_DATA")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def private_home(tmp_path_factory):
    """No test touches the user's caches, or their W&B account."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIEWAUG_CACHE", str(folder / "cache"))
        patch.setenv("NETRC", str(folder / "netrc"))
        patch.setenv("WANDB_CONFIG_DIR", str(folder))
        for name in ("WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE", "WANDB_MODE"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_composition():
    from tests.composing import each_choice_composed_once

    with each_choice_composed_once():
        yield


@pytest.fixture(scope="module")
def small_codebooks():
    """A few dozen words need no more motions than this."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("viewaug.methods.rgbd.stages.vocabulary.SAMPLE_MOTIONS", 60)
        yield


@pytest.fixture(scope="session")
def run(private_home, tmp_path_factory):
    """A short run on the built-in data, for tests that only read it."""
    from tests.commands import train

    return train(tmp_path_factory.mktemp("trained") / "run", "trainer.max_epochs=8")


@pytest.fixture(scope="session")
def exported(run, tmp_path_factory):
    """That run in ONNX. Tracing is slow and training repeats exactly, so the workers share it."""
    from viewaug.cli.main import main

    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with FileLock(shared / "exported.lock"):
        if not (path := shared / "exported/model.onnx").exists():
            main(["export", str(run), str(path)])
    return path
