# @package _global_
# Northwestern-UCLA: views 1 and 2 train, view 3 tests.
# Geara et al. did not use this dataset, so the schedule is theirs for Smarthome.
defaults:
  - smarthome_uncropped
  - override /data: nucla
  - override /protocol: cross_view
