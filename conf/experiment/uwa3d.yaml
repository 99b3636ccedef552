# @package _global_
# UWA3D-II: views 1 and 2 train; 3 and 4 are scored separately.
# Geara et al. did not use this dataset, so the schedule is theirs for Smarthome.
defaults:
  - smarthome_uncropped
  - override /data: uwa3d
  - override /protocol: cross_view
