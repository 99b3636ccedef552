# @package _global_
# A slim X3D that trains from scratch on a CPU. Its maps are 8 cells wide after block 2.
model:
  name: x3d_tiny
  weights: null # a published name, a file, or null
  dropout: 0.2
  fast: true # false uses plain PyTorch operators
block: 2
clip:
  frames: 8
  height: 64
  width: 64
frames:
  short_side: 80
optim:
  muon: true
  lr: 1.5e-2
  weight_decay: 0.4
