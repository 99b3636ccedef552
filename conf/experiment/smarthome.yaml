# @package _global_
# Geara et al. on Toyota Smarthome, cropped around the person.
defaults:
  - smarthome_uncropped
  - _self_

crop:
  detector: faster_rcnn
  margin: 0.1
