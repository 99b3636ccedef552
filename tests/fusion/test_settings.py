"""Who gets the fusion, and what each stream is told."""

import pytest

from tests.commands import settings_of
from viewaug.errors import UserError


@pytest.mark.parametrize(
    ("overrides", "method"),
    [
        ("data=manifest", "fusion"),
        ("data=folders recipe=paper max_angle=20 trainer.max_epochs=5", "fusion"),
        ("+experiment=ixmas model=fusion", "fusion"),
        ("", "x3d"),
        ("model=x3d_s data=manifest", "x3d"),
        ("+experiment=ixmas data=manifest", "x3d"),
        ("+experiment=smarthome data=folders", "x3d"),
        ("+rgbd=default data=manifest", "rgbd"),
    ],
)
def test_own_footage_gets_the_fusion_unless_something_else_is_named(overrides, method):
    assert settings_of(*overrides.split()).method == method


@pytest.mark.parametrize(
    ("overrides", "x3d", "skeleton"),
    [
        ("", 0, 45),
        ("max_angle=20", 0, 20),
        ("fusion.virtual_view=true control=flat", 45, 45),
        ("recipe=baseline", 0, 0),
        ("recipe=paper", 60, 60),
        ("recipe=affine", 60, 60),
    ],
)
def test_depth_is_spent_only_when_it_is_asked_for(overrides, x3d, skeleton):
    streams = settings_of("model=fusion", *overrides.split()).streams
    angles = {name: own.yaw_range[1] for name, own in streams.items()}
    assert angles == {"x3d": x3d, "hf": 0, "skeleton": skeleton, "flow": 0}


def test_each_stream_has_its_own_keys():
    keys = ("model.weights=runs/a", "fusion.hf.name=other", "fusion.skeleton.width=8", "seed=3")
    x3d, hf, skeleton, _ = settings_of("data=manifest", *keys).streams.values()
    assert (x3d.model.weights, hf.model.name, skeleton.model.width) == ("runs/a", "other", 8)
    assert x3d.seed == hf.seed == skeleton.seed == 3
    assert settings_of("+experiment=ixmas", "model=fusion").model.weights == "x3d_tiny"


@pytest.mark.parametrize(
    "override", ["fusion.streams=[]", "fusion.streams=[pose]", "fusion.folds=1"]
)
def test_bad_settings_are_named(override):
    with pytest.raises(UserError, match=override.partition("=")[0]):
        settings_of("model=fusion", override)
