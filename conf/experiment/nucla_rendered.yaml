# @package _global_
# Real motion, rendered with exact depth: trained from the front, and tested on new people.
defaults:
  - override /data: nucla_rendered
  - override /model: x3d_tiny

protocol:
  disjoint_subjects: true
optim:
  warmup_epochs: 1.5
  decay: 0.889
trainer:
  max_epochs: 30
