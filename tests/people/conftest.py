from functools import cache

import pytest

from tests.people import figures


@pytest.fixture
def blocks(monkeypatch):
    """Every detector takes a coloured block for a person."""
    for module in ("viewaug.data.cache.people", "viewaug.data.cache.sightings"):
        monkeypatch.setattr(f"{module}.detector_version", lambda *_: "blocks")
        monkeypatch.setattr(f"{module}.load_detector", cache(lambda *_: figures.detect))
