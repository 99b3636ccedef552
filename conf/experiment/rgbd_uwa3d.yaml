# @package _global_
# Liu's Tables 1 and 2: two cameras train, and the other two test.
defaults:
  - /rgbd: paper
  - override /data: uwa3d
  - override /protocol: cross_view
