# @package _global_
# Toyota Smarthome cross-subject, on 31 classes.
defaults:
  - views@protocol
  - _self_

data:
  classes: fine
protocol:
  train_views: all
  train_subjects: [3, 4, 6, 7, 9, 12, 13, 15, 17]
  val_subjects: [19, 25]
