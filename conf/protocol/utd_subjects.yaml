# UTD-MHAD: odd subjects train, even ones test.
defaults:
  - views
  - _self_

train_views: all
train_subjects: [1, 3, 5, 7]
