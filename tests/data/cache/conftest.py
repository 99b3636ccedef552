import pytest

from viewaug.data.cache.prepare import prepare_clips
from viewaug.data.cache.settings import CameraSettings, FrameSettings


@pytest.fixture
def prepare(tmp_path):
    """`prepare_clips` on a cache of the test's own."""

    def run(*clips, camera=None, depth=None, **frames):
        settings = FrameSettings(**frames), camera or CameraSettings(), depth
        return prepare_clips(clips, tmp_path / "cache", *settings)

    return run
