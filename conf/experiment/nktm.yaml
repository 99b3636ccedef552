# @package _global_
# The codebook and the transfer model alone. Use the run with nktm.weights=RUN.
defaults:
  - /rgbd: default

method: nktm
