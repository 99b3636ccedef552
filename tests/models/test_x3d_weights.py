from pathlib import Path
from urllib.error import URLError

import pytest
import torch

from benchmarks.stock import stock_x3d
from tests.commands import settings_of
from viewaug.config.training import OptimSettings
from viewaug.data.motion_pairs import MotionPairs
from viewaug.data.sampling import ClipFormat
from viewaug.data.transforms import to_video
from viewaug.errors import UserError
from viewaug.models.split import SplitNetwork
from viewaug.models.x3d import x3d
from viewaug.runs.folder import MODEL
from viewaug.runs.model import save_model
from viewaug.training.optimiser import make_optimiser


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Downloads break off halfway, in a hub folder of the test's own."""

    def fail(url, target, checksum):
        Path(target).write_bytes(b"half")
        raise URLError("no route")

    monkeypatch.setattr(torch.hub, "get_dir", lambda: str(tmp_path / "hub"))
    monkeypatch.setattr(torch.hub, "download_url_to_file", fail)


def differing(network, state):
    return {name for name, t in network.state_dict().items() if not torch.equal(t, state[name])}


def test_published_weights_are_fetched_once(monkeypatch):
    state, fetched = stock_x3d("xs", 400).state_dict(), []

    def serve(url, target, checksum):
        fetched.append(url)
        torch.save({"model_state": state, "epoch": 300}, target)

    monkeypatch.setattr(torch.hub, "download_url_to_file", serve)
    assert not differing(x3d("s", 400, pretrained=True), state)
    assert not differing(x3d("xs", 400, pretrained="x3d_s"), state)
    assert [url.rpartition("/")[2] for url in fetched] == ["X3D_S.pyth"]


def test_a_failed_download_names_the_option_and_leaves_no_file(tmp_path):
    with pytest.raises(UserError, match=r"(?s)no route.*model\.weights=null"):
        x3d("xs", 9, pretrained=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_other_classes_renew_only_the_classifier(tmp_path):
    state = stock_x3d("tiny", 400).state_dict()
    torch.save(state, tmp_path / "bare.pt")
    network = x3d("tiny", 9, pretrained=tmp_path / "bare.pt")
    assert differing(network, state) == {"blocks.5.proj.weight", "blocks.5.proj.bias"}


@pytest.mark.parametrize("name", ["", MODEL])
def test_a_run_serves_as_weights(tmp_path, name):
    state = SplitNetwork(x3d("tiny", 9)).state_dict()
    save_model(tmp_path, "x3d", {"weights": state, "classes": list("abcdefghi")})
    assert not differing(x3d("tiny", 9, pretrained=str(tmp_path / name)), state)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no published name"),
        (Path.mkdir, "finished run"),
        (Path.touch, "cannot be read"),
        (lambda path: path.write_text("<html>Forbidden</html>"), "cannot be read"),
        (lambda path: torch.save(torch.nn.Linear(1, 1), path), "cannot be read"),
        (lambda path: torch.save([1, 2], path), "named tensors"),
        (lambda path: torch.save({"method": "rgbd", "payload": {}}, path), "named tensors"),
        (lambda path: torch.save(stock_x3d("xs", 9).state_dict(), path), "another network"),
    ],
)
def test_bad_weights_are_refused_with_a_remedy(tmp_path, write, cause):
    write(tmp_path / "weights")
    with pytest.raises(UserError, match=rf"{cause}.*model\.weights"):
        x3d("tiny", 9, pretrained=tmp_path / "weights")


def test_the_bundled_weights_need_no_download_and_know_a_motion_from_another_side():
    pairs = MotionPairs(24, ClipFormat(8, 64, 48, 4), flip=0, seed=1)
    video = to_video(torch.cat([pairs[0, index]["frames"] for index in range(len(pairs))]))

    def partners_found(pretrained):
        torch.manual_seed(0)
        network = SplitNetwork(x3d("tiny", 9, pretrained), motion=0.7).eval()
        features = network.blocks[-1].pool(network.features(video)).flatten(1)
        first, second = (features - features.mean(0)).unflatten(0, (-1, 2)).unbind(1)
        nearest = torch.cosine_similarity(first[:, None], second, 2).argmax(1)
        return (nearest == torch.arange(len(pairs))).float().mean()

    with torch.no_grad():
        assert partners_found(True) > 0.35 and partners_found(False) < 0.2


@pytest.mark.parametrize(
    ("data", "weights"), [("manifest", "x3d_tiny"), ("synthetic", None), ("nucla_rendered", None)]
)
def test_only_real_footage_starts_from_them_and_then_at_a_lower_rate(data, weights):
    chosen = settings_of(f"data={data}", "model=x3d_tiny").backbone
    assert chosen.weights == weights
    optimiser = make_optimiser(chosen.build(3, (64, 64)), OptimSettings(lr=1))
    assert {group["lr"] for group in optimiser.param_groups} == {0.33 if weights else 1}
