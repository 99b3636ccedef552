import pytest
import torch
from safetensors.torch import load_file, save_file
from torchvision.ops import box_convert
from transformers import DetrForObjectDetection

from tests.perception import tiny_models
from viewaug.devices import CPU
from viewaug.errors import UserError
from viewaug.perception.detr import load_detr
from viewaug.perception.int8 import noise
from viewaug.perception.placement import Placement
from viewaug.perception.resnet import Int8ResNet, ResNet, normalised

PICTURES = torch.randint(256, (2, 70, 101, 3), generator=torch.manual_seed(0)).byte()


def lively(folder, **resnet):
    """Transformers starts a DETR so faint, and its queries so alike, that mistakes would hide."""
    model = DetrForObjectDetection.from_pretrained(tiny_models.detr(folder, **resnet)).eval()
    for name, values in model.state_dict().items():
        if values.ndim > 1:
            values.normal_(0, values[0].numel() ** -0.5)
        else:
            values.uniform_(*((-0.5, 0.5) if name.endswith(("bias", "mean")) else (0.5, 1.5)))
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize("blocks", ["bottleneck", "basic"])
def test_detr_gives_what_transformers_gives(tmp_path, blocks):
    with torch.no_grad():
        expected = lively(tmp_path, layer_type=blocks)(normalised(PICTURES))
        found = load_detr(str(tmp_path), "crop.weights", Placement(CPU))(PICTURES)
    torch.testing.assert_close(found[..., :4], box_convert(expected.pred_boxes, "cxcywh", "xyxy"))
    torch.testing.assert_close(found[..., 4], expected.logits.softmax(-1)[..., 1])


@pytest.mark.parametrize("part", ["backbone", "decoder"])
def test_a_checkpoint_with_a_weight_missing_is_refused(tmp_path, part):
    weights = load_file(f"{tiny_models.detr(tmp_path)}/model.safetensors")
    del weights[max(key for key in weights if part in key)]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(UserError, match=r"lacks 1 weights.*crop\.weights"):
        load_detr(str(tmp_path), "crop.weights", Placement(CPU))


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs AVX2")
def test_the_int8_backbone_stays_close_at_any_size():
    from torchvision.models.resnet import Bottleneck
    from torchvision.models.resnet import ResNet as Stock

    torch.manual_seed(0)
    weights = Stock(Bottleneck, [2, 1, 1, 1], width_per_group=8).state_dict()
    exact, fast = ResNet(weights), Int8ResNet(ResNet(weights))
    for pixels in (0.5 * noise(2, 97), 0.5 * noise(1, 128)[..., :33]):
        expected = exact(pixels)
        assert (fast(pixels) - expected).norm() / expected.norm() < 0.08
