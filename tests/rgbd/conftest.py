import pytest


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """Shared, since even a small codebook takes seconds to learn."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module", autouse=True)
def always_small(small_codebooks):
    """For every test in this folder."""
