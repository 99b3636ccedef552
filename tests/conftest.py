import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("quick")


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
