"""Each method trains a step under Lightning, is scored, and predicts, on a GPU of fake tensors."""

import itertools

import pandas as pd
import pytest
import torch
from torch.utils.data import DataLoader

import viewaug
from tests.commands import metrics, small
from tests.hf.scenes import scene
from tests.perception import tiny_models
from tests.rgbd.test_experiments import DEMO, TINY
from tests.skeleton import figures
from tests.skeleton.test_runs import on_archive
from viewaug.cli.main import main
from viewaug.data.cache.store import Cache
from viewaug.devices import running_on
from viewaug.methods.rgbd.nktm import TransferNetwork
from viewaug.methods.rgbd.settings import RgbdSettings
from viewaug.methods.rgbd.stages.context import StageContext
from viewaug.methods.rgbd.stages.nktm import NktmModule
from viewaug.models.x3d_switch import LAYOUTS, set_layout

ONE_STEP = "trainer.max_epochs=1", "trainer.limit_train_batches=1", "workers=0"
SECOND_GPU = "trainer.accelerator=gpu", "trainer.devices=[1]"
RESNET = "model=timm", "model.name=test_resnet", "model.weights=null", "block=1"
"""Fake operators are slow, and this has few."""
NEVER_REPEATS = {
    *("grid_sampler_2d_backward", "_adaptive_avg_pool2d_backward", "avg_pool3d_backward"),
    *("_adaptive_avg_pool3d_backward", "upsample_bilinear2d_backward", "nll_loss2d_forward"),
    *("reflection_pad1d_backward", "reflection_pad2d_backward", "histc", "median"),
}
"""What `torch.use_deterministic_algorithms` refuses on CUDA, of all that a network may use."""


def train(run, *overrides):
    main(["train", *overrides, *ONE_STEP, *SECOND_GPU, f"hydra.run.dir={run}"])
    return run


def predict(run, gpus, depth=None):
    gpus.devices.clear()
    opened = viewaug.load(run, device="cuda:1")
    video = pd.read_csv(run / "predictions.csv")["video"][0]
    assert opened.predict(video, depth and depth(video)).label in opened.classes
    assert {device for device, _ in gpus.devices} == {"cuda:1"}


def assert_trained(gpus):
    assert "_fused_adamw_" in gpus.operators, "No parameter had a gradient."
    assert ("cuda:1", torch.bfloat16) in gpus.devices
    assert {device for device, _ in gpus.devices} == {"cuda:1"}


@pytest.mark.parametrize(
    "overrides",
    [
        ("recipe=robust", "recalibrate=false"),
        ("recipe=paper", *RESNET, "protocol.val_subjects=[2]"),
        ("recipe=affine", *RESNET, "trainer.gradient_clip_val=1", "recalibrate=false"),
    ],
    ids=lambda overrides: overrides[0],
)
def test_a_network(overrides, gpus, tmp_path):
    run = train(tmp_path, *small(*overrides, "batch_size=64", "trainer.deterministic=true"))
    assert_trained(gpus)
    assert not gpus.operators & NEVER_REPEATS
    if "model=timm" not in overrides:
        assert gpus.planar == {True}, "A channels-last tensor would go to cuDNN."
    predict(run, gpus)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_chosen_layout_reaches_the_convolutions(layout, gpus):
    stem = viewaug.x3d("tiny", 2).blocks[0].to("cuda:0")
    set_layout(stem, layout)
    stem(torch.rand(2, 4, 8, 8, 3).to("cuda:0").movedim(-1, 1))
    assert (gpus.planar == {True}) == (layout == "planar")


def test_pretraining(gpus, tmp_path):
    train(
        tmp_path, *small("+experiment=pretrain", "motions=2", *RESNET, "trainer.deterministic=true")
    )
    assert_trained(gpus)
    assert not gpus.operators & NEVER_REPEATS


def test_the_skeleton(gpus, tmp_path):
    """It scores on the CPU, whatever it trained on."""
    run = train(tmp_path / "run", *on_archive(figures.archive(tmp_path / "all.npz")))
    assert_trained(gpus)
    assert metrics(run)["unseen"]["clips"] > 0


def test_the_rgbd_method(gpus, tmp_path):
    quick = "streams=[depth]", "pose_model.motions=3", "pose_model.steps=1", "data.subjects=1"
    made_up = "classifier.ridge=100", f"cache_dir={tmp_path}"  # The Gram matrix and the features.
    run = train(tmp_path / "run", *TINY, *DEMO, *quick, *made_up)
    assert_trained(gpus)
    predict(run, gpus, lambda video: video.replace(".mp4", "_depth.mkv"))


def test_the_rgbd_methods_transfer_model(gpus):
    settings = RgbdSettings()
    module = NktmModule(TransferNetwork(8, (4, 4, 8), 1, False), settings.nktm)
    with running_on(torch.device("cuda:1")):
        StageContext(settings, Cache(None)).fit(module, DataLoader(torch.rand(1, 2, 3, 8), None))
    assert_trained(gpus)


def tuned_video_model(tmp_path):
    """The overrides of a run that uses a transformer, a detector and MiDaS."""
    keys = {"model.name": "xclip", "crop.weights": "detr", "depth.model": "midas"}
    models = [f"{key}={getattr(tiny_models, name)(tmp_path / name)}" for key, name in keys.items()]
    for view, label, take in [*itertools.product("1", "ab", (1, 2)), ("2", "a", 1)]:
        (folder := tmp_path / "clips" / view / label).mkdir(parents=True, exist_ok=True)
        scene(folder / f"{take}.nut", (96, 96), (9 * take, ord(label) % 9, 20, 20 * int(view)))
    data = "data=folders", f"data.root={tmp_path}/clips", "protocol.train_views=[1]"
    tuned = "model.train_layers=1", "max_angle=30", "depth.size=256", "depth.keyframes=1"
    return "model=hf", "logger=none", *models, *data, *tuned, f"cache_dir={tmp_path}"


def test_a_video_transformer_with_its_detector_and_midas(gpus, tmp_path):
    run = train(tmp_path / "run", *tuned_video_model(tmp_path))
    assert_trained(gpus)
    predict(run, gpus)


def test_the_fakes_refuse_what_cuda_does(gpus):
    on_gpu = torch.ones(2).to("cuda:0")
    with pytest.raises(RuntimeError, match="device"):
        on_gpu + torch.ones(2)
    with pytest.raises((RuntimeError, TypeError)):
        on_gpu.numpy()
