# @package _global_
# An image network from timm on each frame, and a temporal head. See docs/backbones.md.
model_library: timm
model:
  name: resnet18.a1_in1k
  weights: pretrained # a file, a run, or null
  last_block: null # later ones are left out; 0 is the stem, and null is 2, or `block` if later
  freeze: 0 # the last block that keeps its starting weights; null trains them all
  lr_scale: 0.1 # the image network's share of optim.lr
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
  muon: true
  lr: 1.0e-2
  weight_decay: 0.4
