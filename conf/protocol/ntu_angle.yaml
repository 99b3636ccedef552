# @package _global_
# NTU by viewing angle: train from the front, test at 45 and 90 degrees.
defaults:
  - cross_view@protocol
  - _self_

data:
  views: angle
protocol:
  train_views: [0]
