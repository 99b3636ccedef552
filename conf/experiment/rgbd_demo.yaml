# @package _global_
# Both streams, on the built-in data.
defaults:
  - /rgbd: default
  - override /data: synthetic

trajectories: # as for IXMAS, whose people are as small
  short_side: 96
  refill: 4
  min_spread: 0.6
