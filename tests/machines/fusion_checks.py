"""The fusion on a GPU of fake tensors. Its nine trainings are too slow for `make test`."""

from tests.commands import metrics
from tests.fusion.test_runs import home, long_video, looks, options  # noqa: F401
from tests.machines.test_fake_cuda import assert_trained, predict, train


def test_the_fusion(options, gpus, tmp_path):  # noqa: F811
    resnet = "model.library=timm", "model.name=test_resnet", "model.weights=null"
    run = train(tmp_path / "run", *options, *resnet, "recalibrate=false", f"cache_dir={tmp_path}")
    assert list(metrics(run)["streams"]) == ["x3d", "hf", "skeleton", "flow"]
    assert_trained(gpus)
    predict(run, gpus)
