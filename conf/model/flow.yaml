# @package _global_
# Histograms of optical flow around the person, under a linear head. See docs/flow.md.
method: flow
model:
  library: flow
_robust: # it has no virtual view
  max_angle: 0
