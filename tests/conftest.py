import os
from pathlib import Path

import pytest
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
