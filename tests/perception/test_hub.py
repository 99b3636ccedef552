import hashlib
import shutil
import urllib.error

import huggingface_hub
import pytest
import timm
import torch
from safetensors.torch import save_file
from transformers import DetrForObjectDetection

from tests.perception import tiny_models
from viewaug.errors import UserError
from viewaug.models.backbone import TimmBackbone
from viewaug.models.x3d import x3d
from viewaug.perception.checkpoint import read_weights
from viewaug.perception.hub import fetch, load_pretrained, pinned


def offline(*arguments, **options):
    raise urllib.error.URLError("no network")


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty VIEWAUG_MODELS, on a machine that has downloaded nothing and cannot."""
    (tmp_path / "models").mkdir()
    monkeypatch.setenv("VIEWAUG_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr(torch.hub, "get_dir", lambda: tmp_path / "hub")
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    monkeypatch.setattr("timm.models._hub.hf_hub_download", offline)
    return tmp_path / "models"


@pytest.mark.parametrize("place", ["facebook/detr-resnet-50", "detr-resnet-50"])
def test_a_hub_model_is_found_with_or_without_its_owner(models, place):
    folder = tiny_models.detr(models / place)
    assert pinned("facebook/detr-resnet-50", "crop.weights") == folder
    model = load_pretrained(DetrForObjectDetection, "facebook/detr-resnet-50", "crop.weights")
    assert model.config.num_queries == 3


def test_weights_are_read_from_shards_and_from_a_cached_pickle(models, monkeypatch):
    whole = tiny_models.detr(models / "whole")
    expected = read_weights(whole, "crop.weights", {})
    DetrForObjectDetection.from_pretrained(whole).save_pretrained(models / "a", max_shard_size=9000)
    assert len(list((models / "a").glob("*.safetensors"))) > 1
    torch.testing.assert_close(read_weights(str(models / "a"), "crop.weights", {}), expected)

    torch.save(expected, pickle := models / "pytorch_model.bin")
    cached = {pickle.name: str(pickle)}
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda _, f, *__: cached.get(f))
    torch.testing.assert_close(read_weights("owner/name", "crop.weights", {}), expected)


def test_x3d_and_timm_weights_are_found_by_their_published_names(models):
    state = x3d("xs", 3, False).state_dict()
    torch.save({"model_state": state}, models / "X3D_XS.pyth")
    torch.testing.assert_close(x3d("xs", 3, "x3d_xs").state_dict(), state)

    image = timm.create_model("test_resnet")
    (models / "timm/test_resnet.r160_in1k").mkdir(parents=True)
    save_file(image.state_dict(), models / "timm/test_resnet.r160_in1k/model.safetensors")
    network = TimmBackbone("test_resnet", "pretrained").build(3, (32, 32))
    assert torch.equal(next(network.parameters()), next(image.parameters()))


@pytest.mark.parametrize(
    "load",
    [
        lambda: pinned("microsoft/xclip-base-patch32", "model.name"),
        lambda: x3d("xs", 3, "x3d_xs"),
        lambda: TimmBackbone("test_resnet", "pretrained").build(3, (32, 32)),
    ],
)
def test_a_refusal_names_the_folder_and_a_model_that_needs_no_download(models, load):
    with pytest.raises(UserError, match=r"(?s)no network.*VIEWAUG_MODELS.*model=x3d_tiny"):
        load()


def test_a_download_is_checked_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.hub, "get_dir", lambda: tmp_path / "hub")
    (tmp_path / "site").mkdir()
    (tmp_path / "site/pose.bin").write_bytes(b"weights")
    url = (tmp_path / "site/pose.bin").as_uri()
    with pytest.raises(UserError, match="invalid hash"):
        fetch(url, "0" * 64)
    path = fetch(url, hashlib.sha256(b"weights").hexdigest())
    shutil.rmtree(tmp_path / "site")
    assert fetch(f"{url}?generation=1") == path
    assert path.read_bytes() == b"weights"
