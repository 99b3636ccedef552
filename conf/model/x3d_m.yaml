# @package _global_
# X3D-M, from Kinetics-400.
model:
  name: x3d_m
  weights: x3d_m # a published name, a file, or null
  dropout: 0.5
  fast: true # false uses plain PyTorch operators
block: 3
clip:
  frames: 16
  height: 224
  width: 224
frames:
  short_side: 256
optim:
  lr: 1.0e-3
