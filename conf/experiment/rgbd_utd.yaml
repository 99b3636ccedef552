# @package _global_
# Kinect depth alone, on UTD-MHAD: odd subjects train, even ones test.
defaults:
  - /rgbd: default
  - override /data: utd
  - override /protocol: utd_subjects

streams: [depth]
