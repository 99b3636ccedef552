# @package _global_
# X3D-S, from Kinetics-400.
model:
  name: x3d_s
  weights: x3d_s # a published name, a file, or null
  dropout: 0.5
  fast: true # false uses plain PyTorch operators
block: 3
clip:
  frames: 13
  height: 160
  width: 160
frames:
  short_side: 182
optim:
  lr: 1.0e-3
