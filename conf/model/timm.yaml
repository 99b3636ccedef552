# @package _global_
# An image network from timm on each frame, and a temporal head. See docs/backbones.md.
model_library: timm
model:
  name: resnet18.a1_in1k
  weights: pretrained # a file, a run, or null
  last_block: 3 # 0 is the stem and 4 the last stage; later blocks are left out
  freeze: 2 # the last block that keeps its starting weights; null trains them all
  lr_scale: 0.3 # the image network's share of optim.lr
  min_size: 64 # a frame whose longer side is shorter is enlarged to this
  dropout: 0.2
block: 2
clip: # as for x3d_tiny, so that they share their caches
  frames: 8
  height: 64
  width: 64
frames:
  short_side: 80
optim:
  lr: 3.0e-3
