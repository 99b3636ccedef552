import json

import pytest
import torch
from transformers import DPTForDepthEstimation

from tests.perception import tiny_models
from viewaug.devices import CPU
from viewaug.perception.dpt import load_dpt
from viewaug.perception.int8 import noise
from viewaug.perception.midas import Midas
from viewaug.perception.placement import Placement

X86 = bool(torch.cpu.get_capabilities().get("avx2"))


@pytest.mark.parametrize(("int8", "error"), [(False, 1e-5), (X86, 0.02)])
def test_dpt_gives_what_transformers_gives(tmp_path, int8, error):
    theirs = DPTForDepthEstimation.from_pretrained(tiny_models.midas(tmp_path))
    for name, values in theirs.state_dict().items():
        if name.endswith(("bias", "cls_token", "position_embeddings")):
            values.normal_(0, 0.2)
    theirs.save_pretrained(tmp_path)
    config, pixels = json.loads((tmp_path / "config.json").read_text()), noise(2, 96)
    with torch.no_grad():
        found = load_dpt(str(tmp_path), config, "depth.model", Placement(CPU, int8=int8))(pixels)
        expected = theirs(pixels).predicted_depth
    assert (found - expected).norm() / expected.norm() < error


def test_another_neck_is_left_to_transformers_even_in_half_precision(tmp_path):
    folder = tiny_models.midas(tmp_path / "single", readout_type="ignore")
    DPTForDepthEstimation.from_pretrained(folder).half().save_pretrained(tmp_path / "half")
    midas = Midas(str(tmp_path / "half"), 256)
    assert midas(torch.randint(256, (9, 9, 3)).byte().numpy()).std() > 0
