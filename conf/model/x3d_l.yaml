# @package _global_
# X3D-L, from Kinetics-400.
model:
  name: x3d_l
  weights: x3d_l # a published name, a file, or null
  dropout: 0.5
  fast: true # false uses plain PyTorch operators
block: 3
clip:
  frames: 16
  height: 312
  width: 312
frames:
  short_side: 356
optim:
  lr: 1.0e-3
