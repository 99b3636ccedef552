"""Random models of the published kinds, saved as the published ones are."""

import torch
import transformers


def midas(folder, seed=0):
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
    )
    transformers.DPTForDepthEstimation(config).save_pretrained(folder)
    return str(folder)


def detr(folder, labels=("cat", "person")):
    torch.manual_seed(0)
    backbone = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"]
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
