# @package _global_
# Trajectories alone, on IXMAS's person crops. docs/rgbd.md says how the settings were chosen.
defaults:
  - /rgbd: default
  - override /data: ixmas

streams: [rgb]
trajectories: # the crops are 48 pixels wide, and a gesture crosses only a few
  short_side: 96
  refill: 4
  min_spread: 0.6
nktm:
  keep_input: true
