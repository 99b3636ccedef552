"""Random models of the published kinds, saved as the published ones are."""

import string

import torch
import transformers


def midas(folder, seed=0, **options):
    torch.manual_seed(seed)
    config = transformers.DPTConfig(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=2,
        intermediate_size=16,
        backbone_out_indices=[0, 1, 2, 3],
        neck_hidden_sizes=[8, 8, 8, 8],
        fusion_hidden_size=8,
        initializer_range=0.2,
        **options,
    )
    transformers.DPTForDepthEstimation(config).save_pretrained(folder)
    return str(folder)


def detr(folder, labels=("cat", "person"), **resnet):
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"], **resnet
    )
    config = transformers.DetrConfig(
        backbone_config=backbone,
        d_model=32,
        encoder_layers=1,
        decoder_layers=1,
        encoder_ffn_dim=16,
        decoder_ffn_dim=16,
        num_queries=3,
        id2label=dict(enumerate(labels)),
    )
    transformers.DetrForObjectDetection(config).save_pretrained(folder)
    return str(folder)


_SMALL = {"hidden_size": 16, "num_hidden_layers": 4, "num_attention_heads": 2}


def xclip(folder, seed=0, layers=4):
    """With a tokenizer that knows single letters."""
    torch.manual_seed(seed)
    letters = string.ascii_lowercase
    tokens = [
        *letters,
        *(f"{letter}</w>" for letter in letters),
        "<|startoftext|>",
        "<|endoftext|>",
    ]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.CLIPTokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    vision = {"image_size": 32, "patch_size": 8, "num_frames": 4, "intermediate_size": 32}
    integration = {"mit_hidden_size": 8, "mit_intermediate_size": 8, "mit_num_attention_heads": 2}
    config = transformers.XCLIPConfig(
        text_config=_SMALL | {"vocab_size": len(tokens), "intermediate_size": 16},
        vision_config=_SMALL | vision | integration | {"num_hidden_layers": layers},
        projection_dim=8,
        prompt_layers=1,
        prompt_num_attention_heads=2,
    )
    transformers.XCLIPModel(config).save_pretrained(folder)
    return str(folder)


def videomae(folder):
    torch.manual_seed(0)
    config = transformers.VideoMAEConfig(
        image_size=32, patch_size=8, num_frames=4, intermediate_size=32, **_SMALL
    )
    transformers.VideoMAEForVideoClassification(config).save_pretrained(folder)
    return str(folder)


def timesformer(folder):
    torch.manual_seed(0)
    config = transformers.TimesformerConfig(
        image_size=32, patch_size=8, num_frames=4, intermediate_size=32, **_SMALL
    )
    transformers.TimesformerForVideoClassification(config).save_pretrained(folder)
    return str(folder)


def vjepa2(folder):
    torch.manual_seed(0)
    predictor = {"pred_hidden_size": 16, "pred_num_hidden_layers": 1, "pred_num_attention_heads": 2}
    config = transformers.VJEPA2Config(
        crop_size=32, patch_size=8, frames_per_clip=4, **_SMALL, **predictor
    )
    transformers.VJEPA2Model(config).save_pretrained(folder)
    return str(folder)
