# @package _global_
# IXMAS person crops, from scratch on a CPU.
defaults:
  - override /data: ixmas
  - override /model: x3d_tiny

clip:
  height: 64
  width: 48
frames:
  max_fps: 25
depth:
  size: 256
  keyframes: 2
optim:
  warmup_epochs: 5
  decay: 0.9653
  weight_decay: 1 # an epoch has few steps
trainer:
  max_epochs: 100
