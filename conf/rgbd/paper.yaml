# @package _global_
# The method as published, for a GPU. Set mocap to CMU's BVH folder to complete it.
defaults:
  - default
  - override /nktm: paper
  - override /pose_model: alexnet

trajectories:
  short_side: 480
  flow: farneback
codebook:
  mirror: false
