# @package _global_
# The human pose model alone. Use the run with pose_model.weights=RUN.
defaults:
  - /rgbd: default

method: pose_model
