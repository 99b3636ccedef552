# @package _global_
# NTU RGB+D 60, cross-view: cameras 2 and 3 train, camera 1 tests.
# Geara et al. did not use this dataset, so the schedule is theirs for Smarthome.
defaults:
  - smarthome_uncropped
  - override /data: ntu
  - override /protocol: cross_view
