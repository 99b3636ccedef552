# @package _global_
# Liu's Tables 3 and 4: two cameras train, and the third tests.
defaults:
  - /rgbd: paper
  - override /data: nucla
  - override /protocol: cross_view
