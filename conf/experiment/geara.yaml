# @package _global_
# How Geara et al. train, on any dataset. docs/reproducing-geara.md lists what they leave open.
defaults:
  - override /model: x3d_s
  - override /recipe: paper

protocol:
  disjoint_subjects: false # the other cameras show the training people too
  val_share: 0 # the last epoch is the one that is scored
trainer:
  max_epochs: 50
optim:
  start_lr: 1.0e-6
  warmup_epochs: 3
  weight_decay: 0
recalibrate: false
augment:
  time: 1 # they crop in space only
  mirror_pairs: false
depth:
  source: midas
  size: 384 # MiDaS's own
