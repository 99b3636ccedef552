# @package _global_
# Pre-training on generated motion, rendered from every angle. The run serves as model.weights.
defaults:
  - override /recipe: baseline

method: pretrain
motions: 1600 # new ones in each epoch, each from two directions
batch_size: 16
robust:
  motion: 0.7
clip:
  width: 48
model:
  weights: null
  dropout: 0
optim:
  muon: true
  lr: 1.0e-2
  weight_decay: 0.05
  warmup_epochs: 1
  decay: 0.963
trainer:
  max_epochs: 70
