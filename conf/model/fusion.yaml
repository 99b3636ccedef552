# @package _global_
# A pretrained video model, a skeleton, optical flow and the motion X3D, weighed. See docs/fusion.md.
defaults:
  - x3d_tiny # `model`, `optim` and `trainer` are the X3D's
  - _self_

method: fusion
model:
  weights: x3d_tiny
crop:
  detector: ${oc.select:_detector.${method},null}
_detector: # another method on a user's footage has this file too
  fusion: auto
