import json
import shutil

import pytest
import torch
from torch import nn
from transformers import XCLIPConfig

from viewaug.errors import UserError
from viewaug.methods.hf.descriptor import describe
from viewaug.models.towers import xclip
from viewaug.models.towers.loading import Engine, load_model, load_tower, require_model
from viewaug.models.towers.xclip import XClip
from viewaug.perception.int8 import Int8Linear

FAMILIES = ["xclip", "videomae", "timesformer", "vjepa2"]
needs_x86 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")


def videos(frames=4):
    return torch.randint(256, (2, frames, 32, 32, 3), generator=torch.manual_seed(0)).byte()


@pytest.mark.parametrize("family", FAMILIES)
def test_a_tower_gives_what_its_model_gives(models, family):
    tower, model = load_tower(models[family]), load_model(models[family])
    pixels = (videos().movedim(-1, 2) / 255 - tower.mean) / tower.deviation
    expected = {
        "xclip": lambda: model.get_video_features(pixels).pooler_output,
        "videomae": lambda: nn.functional.layer_norm(model(pixels)[0].mean(1), [16]),
        "timesformer": lambda: model(pixels)[0][:, 0],
        "vjepa2": lambda: model.get_vision_features(pixels).mean(1),
    }[family]()
    tokens = tower.run(tower.tokens(videos()), 0, 4)
    torch.testing.assert_close(tower.embedding(tokens), expected)


def test_xclips_layers_keep_the_names_and_order_that_stored_runs_rely_on(models):
    ours, theirs = load_tower(models["xclip"]), load_model(models["xclip"]).vision_model.encoder
    assert list(ours.layers.state_dict()) == list(theirs.layers.state_dict())


@pytest.mark.parametrize("family", FAMILIES)
def test_a_patch_token_lies_where_and_when_its_pixels_do(models, family):
    tower, marked = load_tower(models[family]), videos()
    marked[1, 3, 8:16, 24:] = 0
    moved = tower.patches(tower.tokens(marked) - tower.tokens(videos())).abs().sum(-1)
    assert moved.nonzero().tolist() == [[1, moved.shape[1] - 1, 1, 3]]


@pytest.mark.parametrize("family", FAMILIES)
def test_half_the_frames_count_as_each_shown_twice(models, family):
    tower = load_tower(models[family])
    half, doubled = videos(2), videos(2).repeat_interleave(2, 1)
    first, second = (tower.embedding(tower.run(tower.tokens(v), 0, 4)) for v in (half, doubled))
    torch.testing.assert_close(first, second)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("native", [torch.bfloat16, pytest.param(torch.float32, marks=needs_x86)])
def test_bfloat16_and_int8_stay_close_to_float32(models, monkeypatch, family, native):
    def described(precision):
        with Engine(load_tower(models[family]), precision).running() as tower:
            return describe(tower, tower.tokens(videos()), tower.tokens(videos(2)))

    placement = torch.device("cpu"), native
    monkeypatch.setattr("viewaug.perception.hub.fastest_placement", lambda: placement)
    fast, exact = described("auto"), described("float32")
    assert {block.dtype for block in fast.values()} == {torch.float32}
    fast, exact = (torch.cat(list(each.values()), 1) for each in (fast, exact))
    assert 0 < (fast - exact).norm() / exact.norm() < 0.02


def test_a_config_may_leave_out_transformers_defaults():
    stated = XCLIPConfig().to_dict()
    with torch.device("meta"):
        assert str(XClip({}, {})) == str(whole := XClip(stated, {}))
    assert (whole.frames, whole.side) == (8, 224)
    assert xclip._VISION.items() <= stated["vision_config"].items()


def test_a_model_states_its_own_colours(models, tmp_path):
    folder = shutil.copytree(models["videomae"], tmp_path / "own")
    colours = {"image_mean": [0.5, 0.25, 0.125], "image_std": [1, 2, 4]}
    (folder / "preprocessor_config.json").write_text(json.dumps(colours))
    tower = load_tower(str(folder))
    assert [tower.mean.flatten().tolist(), tower.deviation.flatten().tolist()] == [
        *colours.values()
    ]


def test_another_kind_of_model_and_too_many_layers_are_refused(models, tmp_path):
    with pytest.raises(UserError, match=r"type detr\. Set model\.name to an X-CLIP"):
        require_model(models["detr"], 0)
    with pytest.raises(UserError, match=r"no config\.json"):
        require_model(str(tmp_path), 0)
    with pytest.raises(UserError, match=r"model\.train_layers must be at most 4"):
        require_model(models["xclip"], 5)


@needs_x86
def test_int8_shares_out_a_value_that_is_huge_in_one_token():
    torch.manual_seed(0)
    linear, inputs = nn.Linear(256, 64), torch.randn(20, 256)
    inputs[range(20), range(20)] = 100
    with torch.no_grad():
        error = Int8Linear(linear, torch.randn(100, 256))(inputs) - linear(inputs)
    assert error.std() < 0.06  # Measured 0.04. Without the rotation, it is 0.13.


@needs_x86
def test_int8_survives_huge_channels_and_ignores_the_batch():
    torch.manual_seed(0)
    linear, sample, inputs = nn.Linear(256, 64), torch.randn(100, 256), torch.randn(2, 20, 256)
    for each in (sample, inputs):
        each[..., 7] += 300
    quantised = Int8Linear(linear, sample)
    with torch.no_grad():
        assert (quantised(inputs) - linear(inputs)).std() < 0.02  # Measured 0.013, of 0.58.
        assert torch.equal(quantised(inputs)[:1], quantised(inputs[:1]))
