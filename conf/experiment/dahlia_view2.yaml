# @package _global_
# Geara et al. on DAHLIA: train on view 2, test on all three.
defaults:
  - dahlia_view1
  - _self_

protocol:
  train_views: [2]
