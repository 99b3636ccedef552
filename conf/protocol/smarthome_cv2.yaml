# @package _global_
# Toyota Smarthome CV2, on the 19 classes that cameras 1 and 2 both see.
defaults:
  - cross_view@protocol
  - _self_

data:
  classes: cross_view
protocol:
  train_views: [1, 3, 4, 6, 7]
  val_views: [5]
  test_views: [2]
