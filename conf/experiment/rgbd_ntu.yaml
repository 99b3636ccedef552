# @package _global_
# Liu's Table 5. This is cross-view; protocol=ntu_xsub is cross-subject.
defaults:
  - /rgbd: paper
  - override /data: ntu
  - override /protocol: cross_view
